"""Results from a study or from a table of ratings. Each starts from the same `Evidence`."""
