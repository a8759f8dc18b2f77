"""The level-by-level loop that grows and prunes a tree."""
