"""Readers of files and frames: the only part of data/ that knows DuckDB."""
