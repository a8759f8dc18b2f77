"""Pure maths: counts in, best split out."""
