"""The Overview and Items pages."""
