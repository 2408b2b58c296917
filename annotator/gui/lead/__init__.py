"""The lead's screen, with a folder for the pages of each feature."""
