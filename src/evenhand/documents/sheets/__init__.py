"""A datasheet or a data statement, from a table."""
