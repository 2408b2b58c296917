"""Sends packets and updates, and collects the work that comes back."""
