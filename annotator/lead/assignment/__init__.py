"""Who gets which task, and in which order."""
