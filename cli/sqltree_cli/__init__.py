"""The sqltree command line."""
