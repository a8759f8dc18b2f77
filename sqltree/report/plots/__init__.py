"""Plots of results. Only `files` can be imported without matplotlib."""
