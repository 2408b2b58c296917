"""A packet as one HTML file, and the return that it saves. Like the rater's side, it knows the open half only."""
