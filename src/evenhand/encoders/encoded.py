"""What every encoder returns."""

from typing import NamedTuple

from evenhand.data.rows import Matrix


class Encoded(NamedTuple):
    features: Matrix
    truncated: int = 0  # texts longer than the encoder reads
