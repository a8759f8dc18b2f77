"""Routing rows through a tree, for predict and export."""
