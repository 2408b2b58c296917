"""Clips: cleaning, decoding, measuring and describing them."""
