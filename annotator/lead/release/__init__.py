"""Freezes a version of a study into a folder that others can load."""
