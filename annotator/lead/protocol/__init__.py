"""Freezes a study's plan, and lists what changed since."""
