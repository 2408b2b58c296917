"""The Settings and Guideline pages, and the forms that they share with the new-study screen."""
