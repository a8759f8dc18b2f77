"""Turning times and events into the outcome "event within the horizon"."""
