"""Ranking a feature's splits, and advising where to cut it."""
