"""Everything that needs the study's key, by feature. A feature imports only those before it in pyproject.toml."""
