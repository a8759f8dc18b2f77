"""The heavy queries in the forms that PostgreSQL runs fastest."""

import json
import math
from collections.abc import Mapping, Sequence

from sqlglot import exp

from sqltree.engines.packing import PackedValues
from sqltree.engines.postgres_tallies import Tallies, tallies_for
from sqltree.engines.shapes import Shapes
from sqltree.sql.expressions import Expr, Type, call, case, cast, column, literal, not_null, select
from sqltree.sql.grouping import CELL, ITEM, VALUE, Grouping

_MOST_COLUMNS_UNPACKED = 100
"""A row holds about 1,000 doubles as columns, but any number in an array."""
_MOST_GROUPING_SETS = 32
_MOST_LEVELS_IN_CASE = 16


class _ArrayMembers(PackedValues):
    """Each read of a stored array unpacks it all, so its members are best read as one slice."""

    def member(self, place: int) -> Expr:
        return exp.Bracket(this=column(self.column), expressions=[literal(place)], offset=1)

    def as_array(self) -> Expr:
        members = exp.Slice(this=literal(self.places[0]), expression=literal(self.places[-1]))
        return exp.Bracket(this=column(self.column), expressions=[members], offset=1)


class PostgresShapes(Shapes):
    def stores_level_rows(self, feature_count: int) -> bool:
        """Only where several statements would each have to find them."""
        return feature_count > _MOST_GROUPING_SETS

    def level_code(self, value: Expr, levels: Sequence[str]) -> Expr:
        # JSON would hide NUL from the dialect, which refuses it and names the level.
        if len(levels) <= _MOST_LEVELS_IN_CASE or any("\0" in level for level in levels):
            return super().level_code(value, levels)
        # CASE tries the levels in turn, where a JSONB object is searched by halves.
        codes = json.dumps({level: code for code, level in enumerate(levels)}, ensure_ascii=False)
        found = cast(call("JSONB_OBJECT_FIELD", cast(literal(codes), Type.JSONB), value), Type.INT)
        unknown = case([(not_null(value), literal(len(levels)))])
        return self.code(exp.Coalesce(this=found, expressions=[unknown]), len(levels) + 1)

    def bin_code(self, value: Expr, edges: Sequence[float]) -> Expr:
        if not edges:
            return super().bin_code(value, edges)
        # WIDTH_BUCKET counts the bounds up to and including the value, so each bound is the next number past its edge.
        is_whole = all(isinstance(edge, int) for edge in edges)
        bounds = [edge + 1 if is_whole else math.nextafter(edge, math.inf) for edge in edges]
        array_type = exp.DataType(this=Type.USERDEFINED, kind="BIGINT[]" if is_whole else "FLOAT8[]")
        array = exp.Cast(this=literal("{" + ",".join(map(str, bounds)) + "}"), to=array_type)
        return self.code(call("WIDTH_BUCKET", value, array), len(edges) + 1)

    def pack(
        self, values: Sequence[Expr], prefix: str, is_small: bool = False
    ) -> tuple[dict[str, Expr], Sequence[Expr]]:
        if len(values) <= _MOST_COLUMNS_UNPACKED:
            return super().pack(values, prefix)
        return {prefix: exp.Array(expressions=list(values))}, _ArrayMembers(prefix, range(1, len(values) + 1))

    def codes_for_counting(
        self, codes: Mapping[str, Expr], code_counts: Sequence[int], rows: int, class_count: int
    ) -> tuple[dict[str, Expr], Sequence[Expr]]:
        if tallies := tallies_for(list(codes), code_counts, rows, class_count):
            return tallies.written(list(codes.values())), tallies
        return super().codes_for_counting(codes, code_counts, rows, class_count)

    def batch_size(self, grouping: Grouping) -> int:
        return _MOST_GROUPING_SETS if grouping.is_coded else 1_600

    def count_each(self, grouping: Grouping) -> exp.Query:
        if isinstance(grouping.values, Tallies) and grouping.values.can_count(grouping):
            return grouping.values.counts(grouping)
        return self.count_by_sets(grouping) if grouping.is_coded else super().count_each(grouping)

    def stacked(self, grouping: Grouping) -> exp.Query:
        """Functions that return sets advance side by side in a SELECT list."""
        columns = {
            ITEM: call("GENERATE_SERIES", literal(0), literal(len(grouping.values) - 1)),
            VALUE: call("UNNEST", _array(grouping.values)),
        }
        if grouping.cells is not None:
            columns[CELL] = call("UNNEST", _array(grouping.cells))
        return select(columns | self.passed_on(grouping), grouping.source)


def _array(values: Sequence[Expr]) -> Expr:
    return values.as_array() if isinstance(values, PackedValues) else exp.Array(expressions=list(values))
