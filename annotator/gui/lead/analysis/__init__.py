"""The Agreement, Systems and Judges pages."""
