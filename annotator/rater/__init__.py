"""One person working through tasks or cases. It knows the open half only."""
