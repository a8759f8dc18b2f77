"""A tree as a figure. `sheet` lays it out as plain shapes, which `svg` and `painted` (PNG, PDF) write out."""
