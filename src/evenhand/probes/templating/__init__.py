"""Sentences that differ only in whom they are about."""
