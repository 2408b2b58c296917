"""Cases, and the experts' rulings on them."""
