"""Profiling queries: the value counts and ranges of many columns in one scan, with results of bounded size."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sqlglot import exp

from sqltree.engines.base import Engine
from sqltree.limits import MAX_LEVELS
from sqltree.sql.expressions import (
    Expr,
    Relation,
    Type,
    all_of,
    any_of,
    apply,
    cast,
    column,
    count_rows,
    literal,
    select,
    whole_sum,
)
from sqltree.sql.grouping import ITEM, ROWS, VALUE, Grouping

HEAD_ROWS = 2_000
ID_ROWS = 50
ID_SHARE = 0.95

_MOST_COMPUTED = 500
"""The most computed expressions in one statement, since planning time grows with the square of their number."""


@dataclass
class ValueCounts:
    """How often each value of a column occurs. NULL is not counted."""

    rows: int = 0
    distinct: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    """The rows of each value. If there are too many values to fetch, it holds only the least one."""

    @property
    def is_complete(self) -> bool:
        return len(self.counts) == self.distinct


@dataclass(frozen=True)
class Span:
    """The count, minimum and maximum of a column's values. NULL is not counted."""

    rows: int = 0
    least: Any = None
    greatest: Any = None
    distinct: int | None = None


@dataclass(frozen=True)
class Rows:
    """A relation to profile, and roughly how many rows it has."""

    engine: Engine
    relation: Relation
    size: int = 10**6
    narrow: Relation | None = None
    """The same rows in a copy that has only `narrow_columns`. It is read wherever those suffice."""
    narrow_columns: Collection[str] = ()

    def head(self) -> "Rows":
        if self.size <= HEAD_ROWS:
            return self
        return Rows(self.engine, select([exp.Star()], self.relation, limit=HEAD_ROWS), HEAD_ROWS)

    def value_counts(
        self, texts: Mapping[str, Expr], most: int = MAX_LEVELS, ids_too: bool = True
    ) -> dict[str, ValueCounts]:
        """Count the values of each text expression.

        The values are not fetched if there are more than `most`, or if `ids_too` is false and nearly all are distinct.
        """

        def bounded(counts: exp.Query) -> exp.Query:
            item, value, distinct, rows = column(ITEM), column(VALUE), column("kinds"), column("total")
            totals = {"kinds": exp.Count(this=exp.Star()), "total": exp.Sum(this=column(ROWS))}
            windows = {
                name: exp.Window(this=total, partition_by=[item])
                for name, total in (totals | {"first": exp.Min(this=value)}).items()
            }
            few = [apply(exp.LTE, distinct, most)]
            if not ids_too:
                repeats = apply(exp.LTE, distinct, apply(exp.Mul, rows, ID_SHARE))
                few.append(any_of([repeats, apply(exp.LT, distinct, 2 * ID_ROWS)]))
            return select(
                [item, value, column(ROWS), cast(distinct, Type.BIGINT), cast(rows, Type.BIGINT)],
                select({ITEM: item, VALUE: value, ROWS: column(ROWS)} | windows, counts),
                where=any_of([all_of(few), apply(exp.EQ, value, column("first"))]),
            )

        value_counts = {name: ValueCounts() for name in texts}
        for name, (value, count, distinct, rows) in self._each(texts, bounded):
            seen = value_counts[name]
            seen.counts[value], seen.distinct, seen.rows = count, distinct, rows
        return value_counts

    def distinct_spans(self, values: Mapping[str, Expr]) -> dict[str, Span]:
        def summed(counts: exp.Query) -> exp.Query:
            item, value = column(ITEM), column(VALUE)
            measures = [whole_sum(column(ROWS)), exp.Min(this=value), exp.Max(this=value), count_rows()]
            return select([item, *measures], counts, group_by=[item])

        return dict.fromkeys(values, Span(distinct=0)) | {name: Span(*row) for name, row in self._each(values, summed)}

    def ends(self, values: Mapping[str, Expr], size: int) -> dict[str, dict[Any, int]]:
        """The rows of the `size` least and the `size` greatest of each value. The values must be of one type."""

        def outermost(counts: exp.Query) -> exp.Query:
            kept = {name: column(name) for name in (ITEM, VALUE, ROWS)}
            places = {
                name: exp.Window(
                    this=exp.RowNumber(),
                    partition_by=[column(ITEM)],
                    order=exp.Order(expressions=[exp.Ordered(this=column(VALUE), desc=name == "from_top")]),
                )
                for name in ("from_bottom", "from_top")
            }
            is_near_end = any_of(apply(exp.LTE, column(name), size) for name in places)
            return select(kept, select(kept | places, counts), where=is_near_end)

        ends: dict[str, dict[Any, int]] = {name: {} for name in values}
        for name, (value, count) in self._each(values, outermost):
            ends[name][value] = count
        return ends

    def spans(self, values: Mapping[str, Expr]) -> dict[str, Span]:
        """Like `distinct_spans`, but cheaper and without the distinct count. The values must be of one type."""
        measures = {ROWS: count_rows(), "least": exp.Min(this=column(VALUE)), "greatest": exp.Max(this=column(VALUE))}
        spans = dict.fromkeys(values, Span())
        for names, batch in self._batches(values):
            counts = self.engine.count_each(replace(batch, measures=measures, cells=[literal(0)] * len(names)))
            rows = zip(*(counts[name].to_pylist() for name in (ITEM, *measures)), strict=True)
            spans |= {names[item]: Span(*row) for item, *row in rows}
        return spans

    def _each(
        self, values: Mapping[str, Expr], around: Callable[[exp.Query], exp.Query]
    ) -> Iterator[tuple[str, list[Any]]]:
        """Run `around` over the value counts, and yield each result row with the name of the value that it is for."""
        for names, batch in self._batches(values):
            result = self.engine.fetch(around(self.engine.shapes.count_each(batch)))
            for item, *row in zip(*(part.to_pylist() for part in result.columns), strict=True):
                yield names[item], row

    def _relation_for(self, values: Collection[Expr]) -> Relation:
        needed = (own.name for value in values for own in value.find_all(exp.Column))
        return self.narrow if self.narrow and all(name in self.narrow_columns for name in needed) else self.relation

    def _batches(self, values: Mapping[str, Expr]) -> Iterator[tuple[list[str], Grouping]]:
        """Split the values into one batch per statement. On few rows they are packed into lists, which plan faster."""
        if not values:
            return
        names, shapes = list(values), self.engine.shapes
        relation = self._relation_for(values.values())
        grouping = Grouping(relation, list(values.values()), source_rows=self.size)
        size = shapes.batch_size(grouping)
        if not all(isinstance(value, exp.Cast) and isinstance(value.this, exp.Column) for value in grouping.values):
            size = min(size, _MOST_COMPUTED)
        for start in range(0, len(names), size):
            batch = grouping.part(start, size)
            if self.size <= HEAD_ROWS:
                stored, packed = shapes.pack(batch.values, "sqltree_value")
                batch = replace(batch, source=select(stored, batch.source), values=packed)
            yield names[start : start + size], batch
