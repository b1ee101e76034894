"""A model card, from what other commands have written. Nothing is measured here."""
