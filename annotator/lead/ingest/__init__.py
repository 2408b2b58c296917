"""Makes a study, and takes items, outputs and judgments into it."""
