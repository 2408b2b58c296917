from cache_guard import cache_reads_in_window  # noqa: F401 (A fixture that every test uses.)
