"""The Hub page, and syncing while a study is open."""
