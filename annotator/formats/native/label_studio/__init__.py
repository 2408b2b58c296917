"""Reads a Label Studio project."""
