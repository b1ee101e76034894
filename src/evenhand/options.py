"""Checks of the options that many functions take."""

import math
from numbers import Integral

from evenhand.errors import InputError

MAX_SEED = 2**32 - 1


def whole_number(value: object, name: str, *, least: int = 1, most: int | None = None) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= (most or math.inf):
        bounds = f"{least} or more" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{name} is {value!r}; it must be a whole number, {bounds}.")
    return int(value)


def checked_seed(value: object, name: str) -> int:
    return whole_number(value, name, least=0, most=MAX_SEED)
