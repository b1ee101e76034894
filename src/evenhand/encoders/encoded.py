"""What every encoder returns."""

from typing import NamedTuple

from evenhand.data.inputs import Features


class Encoded(NamedTuple):
    features: Features
    truncated: int = 0  # texts longer than the encoder reads
