"""Plain cross-entropy: the baseline."""

from dataclasses import dataclass
from typing import ClassVar

from evenhand.methods.base import Method


@dataclass(frozen=True, kw_only=True)
class Ce(Method):
    """Train for accuracy alone."""

    name: ClassVar[str] = "ce"
    summary: ClassVar[str] = "plain training, with no debiasing"
