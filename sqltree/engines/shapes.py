"""The heavy queries in a form that every engine runs. An engine overrides those it can do faster."""

from collections.abc import Mapping, Sequence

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
from sqltree.sql.step_function import step_function


class Shapes:
    most_levels = 255
    """The most that `level_code` takes. A category with more is counted by its text."""
    updates_in_place = False
    """Whether an UPDATE of one column of a scratch table is cheap, so that rows can keep their node there."""

    def stores_level_rows(self, feature_count: int) -> bool:
        """Whether it pays to copy the rows of a level's nodes into a table before counting so many features."""
        return False

    def code(self, number: Expr, count: int) -> Expr:
        """A whole number below `count`, in the narrowest type that holds it."""
        return cast(number, Type.SMALLINT if count < 2**15 else Type.INT)

    def binnable(self, value: Expr) -> Expr:
        """A feature's value for `bin_code` and histograms. An engine whose NaN does no harm there may keep it."""
        return value

    def bin_code(self, value: Expr, edges: Sequence[float]) -> Expr:
        """How many of the rising edges lie below the value; NULL where it is NULL."""
        count = len(edges) + 1
        return self.code(case([(not_null(value), step_function(value, edges, range(count)))]), count)

    def level_code(self, value: Expr, levels: Sequence[str]) -> Expr:
        """The position of the value among the levels. NULL gives NULL; an unknown level gives that or `len(levels)`."""
        whens = [(literal(level), literal(code)) for code, level in enumerate(levels)]
        unknown = case([(not_null(value), literal(len(levels)))])
        return self.code(case(whens, unknown, subject=value), len(levels) + 1)

    def pick(self, number: Expr, values: Mapping[int, str | float]) -> Expr:
        """The value that a whole number stands for. The number is always one of the keys, which rise."""
        keys = list(values)
        if len(keys) == 1:
            return literal(values[keys[0]])
        size = -(-len(keys) // 4)
        *runs, last = ({key: values[key] for key in keys[start : start + size]} for start in range(0, len(keys), size))
        whens = [(apply(exp.LTE, number, max(run)), self.pick(number, run)) for run in runs]
        return case(whens, self.pick(number, last))

    def code_among(self, code: Expr, chosen: Sequence[int], count: int) -> Expr:
        """Whether a code below `count` is one of the chosen; NULL where it is NULL."""
        return one_of(code, chosen)

    def constant_table(self, columns: Mapping[str, Sequence[float]]) -> exp.Query:
        """A small table of numbers, written out in the statement."""
        rows = zip(*columns.values(), strict=True)
        return union_all([select(dict(zip(columns, map(literal, row), strict=True))) for row in rows])

    def pack(
        self, values: Sequence[Expr], prefix: str, is_small: bool = False
    ) -> tuple[dict[str, Expr], Sequence[Expr]]:
        """The columns in which to store values of one type, and the expressions that read each back.

        `is_small` says that the table has so few rows that planning a statement costs more than running it.
        """
        stored = {f"{prefix}{index}": value for index, value in enumerate(values)}
        return stored, [column(name) for name in stored]

    def codes_for_counting(
        self, codes: Mapping[str, Expr], code_counts: Sequence[int], rows: int, class_count: int
    ) -> tuple[dict[str, Expr], Sequence[Expr]]:
        """How to store codes by which each level counts each class's rows, and the expressions that read them back."""
        return dict(codes), [column(name) for name in codes]

    def batch_size(self, grouping: Grouping) -> int:
        """How many values one statement takes. Picking one with CASE costs in proportion to their number."""
        return 100

    def count_each(self, grouping: Grouping) -> exp.Query:
        """One scan of the source, whatever the number of values."""
        return self.grouped(grouping, self.stacked(grouping), column(ITEM))

    def count_by_sets(self, grouping: Grouping) -> exp.Query:
        """For codes, where GROUPING SETS leaves NULL in the other sets' columns: one scan, and no long form."""
        codes, keys = grouping.values, {name: column(name) for name in grouping.keys}
        item = case((not_null(code), literal(index)) for index, code in enumerate(codes))
        value = exp.Coalesce(this=codes[0], expressions=list(codes[1:])) if len(codes) > 1 else codes[0]
        group_by = [*keys.values(), exp.GroupingSets(expressions=list(codes))]
        query = select({ITEM: item, VALUE: value} | keys | dict(grouping.measures), grouping.source, group_by=group_by)
        return select([exp.Star()], query, where=not_null(column(ITEM)))

    def stacked(self, grouping: Grouping) -> exp.Query:
        """The source in long form: one row for each of its rows and each value."""
        item = column("sqltree_item")

        def picked(choices: Sequence[Expr]) -> Expr:
            return case(((literal(index), choice) for index, choice in enumerate(choices)), subject=item)

        columns = {ITEM: item, VALUE: picked(grouping.values)} | self.passed_on(grouping)
        if grouping.cells is not None:
            columns[CELL] = picked(grouping.cells)
        query = select(columns, grouping.source)
        query.set("joins", [exp.Join(this=self.counter(item.name, len(grouping.values)), kind="CROSS")])
        return query

    def counter(self, key: str, count: int) -> Expr:
        """What to join with for a column `key` of the numbers from 0 to below `count`."""
        return aliased(union_all([select({key: literal(index)}) for index in range(count)]), "items")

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
