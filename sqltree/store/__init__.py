"""Trees as tables."""
