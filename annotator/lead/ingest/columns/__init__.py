"""Guesses what the columns of data files hold, and how the files are joined."""
