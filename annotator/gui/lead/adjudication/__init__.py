"""The Cases and Rulings pages."""
