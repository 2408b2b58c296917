"""Finds what would unblind raters or waste their time, and remedies it."""
