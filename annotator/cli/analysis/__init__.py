"""Commands for agreement, systems and judges."""
