"""The settings of the training loop, which all methods share."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from evenhand.errors import InputError

MAX_SEED = 2**32 - 1


def whole_number(value: object, name: str, *, least: int = 1, most: int | None = None) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= (most or math.inf):
        bounds = f"{least} or more" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{name} is {value!r}; it must be a whole number, {bounds}.")
    return int(value)


@dataclass(frozen=True, kw_only=True)
class Schedule:
    max_epochs: int = 100
    patience: int = 10
    batch_size: int = 1024
    learning_rate: float = 0.003

    def __post_init__(self) -> None:
        for name in ("max_epochs", "patience", "batch_size"):
            object.__setattr__(self, name, whole_number(getattr(self, name), name))
        if not isinstance(self.learning_rate, Real) or not 0 < self.learning_rate < math.inf:
            raise InputError(f"learning_rate is {self.learning_rate!r}; it must be above 0.")
        object.__setattr__(self, "learning_rate", float(self.learning_rate))
