"""Corrects the items that a study has, one by one or from a sheet."""
