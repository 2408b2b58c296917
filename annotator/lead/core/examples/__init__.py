"""Rulings and gold answers as material to learn from: worked examples, and the lessons of practice."""
