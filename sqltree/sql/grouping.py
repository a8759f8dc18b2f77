"""A request to GROUP BY each of many values in turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from sqltree.sql.expressions import Expr, Relation, column, count_rows
from sqltree.sql.narrowing import narrowed

ITEM = "item"
VALUE = "value"
CELL = "cell"
ROWS = "n"


@dataclass(frozen=True)
class Grouping:
    """For each value, its rows that are not NULL, grouped by it and by `keys`.

    The result has the columns `item` (the value's position), `value`, the keys and the measures, in no set order.
    """

    source: Relation
    values: Sequence[Expr]
    """Expressions over the source, all of one type."""
    keys: Sequence[str] = ()
    measures: Mapping[str, Expr] = field(default_factory=lambda: {ROWS: count_rows()})
    """Aggregates over the column `value` and the columns in `carried`."""
    carried: Sequence[str] = ()
    cells: Sequence[Expr] | None = None
    """One for each value, to group by in its place. The result then has no `value`."""
    source_rows: int = 0
    """Roughly how many rows the source has: the best shape depends on it."""
    key_count: int = 1
    """For coded values, at most how many combinations the keys have."""
    is_coded: bool = False
    """The values are small whole numbers, each read from a stored column."""

    def part(self, first: int, size: int) -> "Grouping":
        """The same request for at most `size` of the values, from this position on.

        Where it can, its source leaves out the columns that only the other values read.
        """
        if not first and size >= len(self.values):
            return self
        own = slice(first, first + size)
        values, cells = self.values[own], None if self.cells is None else self.cells[own]
        readers = chain(values, cells or (), map(column, (*self.keys, *self.carried)))
        return replace(self, source=narrowed(self.source, readers), values=values, cells=cells)
