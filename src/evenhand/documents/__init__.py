"""Model cards and datasheets: all that can be computed, and questions for the rest."""

from evenhand.documents.cards.result import Card, card
from evenhand.documents.sheets.result import Datasheet, datasheet

__all__ = ["Card", "Datasheet", "card", "datasheet"]
