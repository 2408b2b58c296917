"""Backs a study up, restores it, and verifies it."""
