"""Where a study stands, and looking its items up."""
