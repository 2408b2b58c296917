"""Reads a table of any format as rows of text."""
