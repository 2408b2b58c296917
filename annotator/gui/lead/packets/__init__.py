"""The Packets page."""
