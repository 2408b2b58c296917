"""How each rater does, their hours, and setting one aside."""
