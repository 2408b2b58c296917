"""Publishes a study's guideline, drafts one, and compares it with the questions."""
