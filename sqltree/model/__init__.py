"""Plain frozen data."""
