"""The results cache: what follows from each item, kept in columns."""
