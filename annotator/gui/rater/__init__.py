"""What a rater sees, in a packet or through "Rate as…"."""
