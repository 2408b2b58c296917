"""Numbered seats for raters who are not known in advance, and packets that two people used."""
