"""Makes a study, changes its settings, and previews what they would give."""
