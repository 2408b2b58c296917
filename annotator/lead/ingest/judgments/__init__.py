"""Imports tables of judgments that were made elsewhere."""
