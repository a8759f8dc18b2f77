"""The heavy queries in a form that every engine runs. An engine overrides those it can do faster."""

from collections.abc import Sequence

from sqlglot import exp

from sqltree.sql.expressions import (
    Expr,
    Type,
    aliased,
    apply,
    case,
    cast,
    column,
    literal,
    not_null,
    one_of,
    select,
    union_all,
)
from sqltree.sql.grouping import CELL, ITEM, VALUE, Grouping


class Shapes:
    most_levels = 255
    """The most that `level_code` takes. A category with more is counted by its text."""

    def code(self, number: Expr, count: int) -> Expr:
        """A whole number below `count`, in the narrowest type that holds it."""
        return cast(number, Type.SMALLINT if count < 2**15 else Type.INT)

    def bin_code(self, value: Expr, edges: Sequence[float]) -> Expr:
        """How many of the rising edges lie below the value; NULL where it is NULL."""
        return self.code(case([(not_null(value), self._search(value, edges, 0))]), len(edges) + 1)

    def _search(self, value: Expr, edges: Sequence[float], first_code: int) -> Expr:
        if not edges:
            return literal(first_code)
        middle = len(edges) // 2
        below = self._search(value, edges[:middle], first_code)
        above = self._search(value, edges[middle + 1 :], first_code + middle + 1)
        return case([(apply(exp.LTE, value, edges[middle]), below)], above)

    def level_code(self, value: Expr, levels: Sequence[str]) -> Expr:
        """The position of the value among the levels: past them all if unknown, and NULL where it is NULL."""
        whens = [(literal(level), literal(code)) for code, level in enumerate(levels)]
        unknown = case([(not_null(value), literal(len(levels)))])
        return self.code(case(whens, unknown, subject=value), len(levels) + 1)

    def code_among(self, code: Expr, chosen: Sequence[int], count: int) -> Expr:
        """Whether a code below `count` is one of the chosen; NULL where it is NULL."""
        return one_of(code, chosen)

    def pack(self, values: Sequence[Expr], prefix: str) -> tuple[dict[str, Expr], Sequence[Expr]]:
        """The columns in which to store values of one type, and the expressions that read each back."""
        stored = {f"{prefix}{index}": value for index, value in enumerate(values)}
        return stored, [column(name) for name in stored]

    def batch_size(self, grouping: Grouping) -> int:
        """How many values one statement takes. Picking one with CASE costs in proportion to their number."""
        return 100

    def count_each(self, grouping: Grouping) -> exp.Query:
        """One scan of the source, whatever the number of values."""
        return self.grouped(grouping, self.stacked(grouping), column(ITEM))

    def stacked(self, grouping: Grouping) -> exp.Query:
        """The source in long form: one row for each of its rows and each value."""
        item = column("sqltree_item")
        items = union_all([select({item.name: literal(index)}) for index in range(len(grouping.values))])

        def picked(choices: Sequence[Expr]) -> Expr:
            return case(((literal(index), choice) for index, choice in enumerate(choices)), subject=item)

        columns = {ITEM: item, VALUE: picked(grouping.values)} | self.passed_on(grouping)
        if grouping.cells is not None:
            columns[CELL] = picked(grouping.cells)
        query = select(columns, grouping.source)
        query.set("joins", [exp.Join(this=aliased(items, "items"), kind="CROSS")])
        return query

    def passed_on(self, grouping: Grouping) -> dict[str, Expr]:
        return {name: column(name) for name in (*grouping.keys, *grouping.carried)}

    def grouped(self, grouping: Grouping, stacked: exp.Query, item: Expr) -> exp.Select:
        keys: dict[str, Expr] = {name: column(name) for name in grouping.keys}
        by_value = grouping.cells is None
        group_by = [column(VALUE if by_value else CELL), *keys.values()]
        return select(
            {ITEM: item} | ({VALUE: column(VALUE)} if by_value else {}) | keys | dict(grouping.measures),
            stacked,
            where=not_null(column(VALUE)),
            group_by=[item, *group_by] if isinstance(item, exp.Column) else group_by,
        )
