"""The lead's side of a hub."""
