"""The public functions and the Tree facade."""
