"""What was done to a study, why a label is what it is, and erasure."""
