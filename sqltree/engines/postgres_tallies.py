"""Counting codes on PostgreSQL by adding them up.

GROUP BY costs a hash lookup for each row and feature. A *tally* is a code k stored as a NUMERIC with a 1 in its k-th
group of digits. SUM then does the same work in under half the time, as each group of the sum is the count of one code.
A tally has k zeros after the point, so that SCALE reads its code back. With groups of four digits, the codes 0, 2 and 2
are stored as 1 and twice 100000000.00, and add up to 2|0000|0001.00.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, overload

from sqlglot import exp

from sqltree.sql.dialects.base import cast_to
from sqltree.sql.expressions import Expr, Type, apply, call, cast, column, count_rows, fenced, literal, select
from sqltree.sql.grouping import ITEM, VALUE, Grouping

FEWEST_ROWS_PER_CLASS = 100_000
"""With fewer, the deep levels have too few rows in each cell for tallies to pay."""
FEWEST_ROWS_PER_CELL = 2
"""A sum has digits even for the codes that no row has, and each must be read."""
MOST_MEAN_CODES = 100
MOST_CODES = 300
"""Writing a tally takes time in proportion to its code."""
FEATURE_COUNTS = range(10, 101)
"""With fewer, finding each row's node costs more than counting it. With more, the rows are slow to write."""

_DIGITS_PER_WORD = 4
"""A NUMERIC leaves out its words of zeros, so a tally is stored and added as one word."""
_DIGITS = "digits"


@dataclass(frozen=True)
class Tallies(Sequence[Expr]):
    """Columns that hold codes as tallies. Each member is the expression that reads a code back."""

    columns: Sequence[str]
    code_counts: Sequence[int]
    digits: int
    """In each group: enough for a count of all the table's rows."""

    def __len__(self) -> int:
        return len(self.columns)

    @overload
    def __getitem__(self, index: int) -> Expr: ...

    @overload
    def __getitem__(self, index: slice) -> Self: ...

    def __getitem__(self, index: int | slice) -> Expr | Self:
        if isinstance(index, slice):
            return replace(self, columns=self.columns[index], code_counts=self.code_counts[index])
        return call("SCALE", column(self.columns[index]))

    def written(self, codes: Sequence[Expr]) -> dict[str, Expr]:
        """What to store in each column, given its code."""
        powers = (cast_to(literal(f"1e{self.digits * own}"), "NUMERIC") for own in range(max(self.code_counts)))
        tallies = [call("ROUND", power, literal(own)) for own, power in enumerate(powers)]
        stored: dict[str, Expr] = {}
        for name, code, count in zip(self.columns, codes, self.code_counts, strict=True):
            array = exp.Paren(this=exp.Array(expressions=tallies[:count]))
            stored[name] = exp.Bracket(this=array, expressions=[apply(exp.Add, code, 1)], offset=1)
        return stored

    def can_count(self, grouping: Grouping) -> bool:
        """Whether only rows are counted, and there are enough of them in each cell."""
        cells = grouping.key_count * sum(self.code_counts) / len(self)
        is_dense = grouping.source_rows >= FEWEST_ROWS_PER_CELL * cells
        return is_dense and list(grouping.measures.values()) == [count_rows()]

    def counts(self, grouping: Grouping) -> exp.Query:
        """The result that a GROUP BY for each column would give."""
        keys: dict[str, Expr] = {name: column(name) for name in grouping.keys}
        [measure] = grouping.measures
        item, value, digits = column(ITEM), column(VALUE), column(_DIGITS)
        sums = exp.Array(expressions=[_backwards(exp.Sum(this=column(name))) for name in self.columns])
        by_item = {ITEM: _series(literal(len(self) - 1)), _DIGITS: call("UNNEST", sums)}
        query = select(by_item | keys, grouping.source, group_by=list(keys.values()))
        last_digit = exp.Paren(this=apply(exp.Sub, call("LENGTH", digits), 1))
        last_code = exp.Div(this=last_digit, expression=literal(self.digits), typed=True)
        query = select({ITEM: item, VALUE: _series(last_code), _DIGITS: digits} | keys, query)
        group = call("SUBSTR", digits, apply(exp.Add, apply(exp.Mul, value, self.digits), 1), literal(self.digits))
        rows = cast(call("REVERSE", call("ENCODE", group, literal("escape"))), Type.BIGINT)
        query = fenced(select({ITEM: item, VALUE: value} | keys | {measure: rows}, query))
        return select([exp.Star()], query, where=apply(exp.GT, column(measure), 0))


def tallies_for(columns: Sequence[str], code_counts: Sequence[int], rows: int, class_count: int) -> Tallies | None:
    """None if these columns are better stored as plain codes."""
    has_few_codes = sum(code_counts) <= MOST_MEAN_CODES * len(columns) and max(code_counts) <= MOST_CODES
    if rows < FEWEST_ROWS_PER_CLASS * class_count or len(columns) not in FEATURE_COUNTS or not has_few_codes:
        return None
    words = -(-len(str(rows)) // _DIGITS_PER_WORD)
    return Tallies(columns, code_counts, words * _DIGITS_PER_WORD)


def _backwards(total: Expr) -> Expr:
    """A sum's digits from last to first, so that each code has a fixed place. Bytes are quicker to cut than text."""
    return call("CONVERT_TO", call("REVERSE", cast(call("TRUNC", total), Type.TEXT)), literal("UTF8"))


def _series(last: Expr) -> Expr:
    """A row for each number from 0 to `last`."""
    return call("GENERATE_SERIES", literal(0), last)
