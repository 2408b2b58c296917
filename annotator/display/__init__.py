"""What a task shows, worked out once for the window and for the browser page. Nothing here imports Qt."""
