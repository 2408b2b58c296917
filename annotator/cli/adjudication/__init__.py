"""Commands for cases, experts and rulings."""
