"""From a source to a typed relation."""
