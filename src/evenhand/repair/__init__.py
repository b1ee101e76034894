"""Repairs of any model's scores after training. Both need each row's group."""

from evenhand.repair.api import Constrained, Offsets, offsets, rba

__all__ = ["Constrained", "Offsets", "offsets", "rba"]
