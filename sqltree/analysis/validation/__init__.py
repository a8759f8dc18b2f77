"""How good a tree is: on held-out rows, on new labelled rows, and against drift."""
