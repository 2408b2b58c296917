"""Writes a study's contents as tables and in outside formats."""
