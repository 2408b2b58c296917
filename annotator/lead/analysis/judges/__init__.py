"""Whether a model can replace a rater."""
