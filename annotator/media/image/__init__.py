"""Images: cleaning, decoding and describing them."""
