"""The one training loop, and how dev chooses among what it offers. Test rows never come here."""
