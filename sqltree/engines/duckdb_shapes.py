"""The heavy queries in the forms that DuckDB runs fastest."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from decimal import Decimal

from sqlglot import exp

from sqltree.engines.packing import PackedValues
from sqltree.engines.shapes import Shapes
from sqltree.limits import MAX_LEVELS
from sqltree.sql.expressions import (
    Expr,
    Type,
    apply,
    call,
    case,
    cast,
    column,
    literal,
    negated,
    select,
    union_all,
)
from sqltree.sql.grouping import CELL, ITEM, VALUE, Grouping
from sqltree.sql.values import with_nan_left_in

_MOST_ROWS_STACKED = 50_000
"""Past this many rows, a GROUP BY for each value beats one GROUP BY over all of them in long form."""
_MOST_CODED_ROWS_STACKED = 25_000
_MOST_GROUPING_SETS = 32
"""Each row of a result has a column for every set, so more sets cost more than another statement."""
# Any other statement is a UNION ALL of parts. Each is one GROUP BY, of a single value or of several in long form.
_MOST_SINGLE_PARTS = 256
_MOST_STACKED_PARTS = 8
_ROWS_IN_LONG_FORM = 500_000
"""For one part. With more, its groups no longer fit in the processor's cache."""
_FEWEST_VALUES_STACKED = 32
"""For one part, however many rows that makes. Fewer save less than it costs to plan another part."""
_MOST_COLUMNS_UNPACKED = 100
_MOST_LOOKUP_CELLS = 1_024
"""A constant list is copied for each batch of rows, so a longer one costs more than the CASE that it saves."""


class _ListMembers(PackedValues):
    """DuckDB takes far longer to plan thousands of columns than to unnest a list."""

    def member(self, place: int) -> Expr:
        return call("list_extract", column(self.column), literal(place))

    def as_array(self) -> Expr:
        return call("list_slice", column(self.column), literal(self.places[0]), literal(self.places[-1]))


class DuckDBShapes(Shapes):
    most_levels = MAX_LEVELS
    updates_in_place = True

    def code(self, number: Expr, count: int) -> Expr:
        return cast(number, _code_type(count))

    def level_code(self, value: Expr, levels: Sequence[str]) -> Expr:
        if any("\0" in level for level in levels):  # an ENUM takes only literals, and none can hold NUL
            return super().level_code(value, levels)
        levels_type = exp.DataType(this=Type.ENUM, expressions=[literal(level) for level in levels])
        return call("enum_code", exp.TryCast(this=value, to=levels_type))

    def binnable(self, value: Expr) -> Expr:
        # Testing every row costs a tenth of a fit. NaN sorts last here, so only the rows past the last edge need it.
        return with_nan_left_in(value)

    def bin_code(self, value: Expr, edges: Sequence[float]) -> Expr:
        count = len(edges) + 1
        whens = [(apply(exp.LTE, value, edge), self.code(literal(0), count)) for edge in edges[:1]]
        if len(edges) > 1:
            whens.append((apply(exp.LTE, value, edges[-1]), self._inside(value, edges, 0, count)))
        return case([*whens, (negated(exp.IsNan(this=value)), self.code(literal(count - 1), count))])

    def _inside(self, value: Expr, edges: Sequence[float], first_code: int, count: int) -> Expr:
        """The code of a value above the first edge and up to the last."""
        if len(edges) == 2:
            return self.code(literal(first_code + 1), count)
        if len(edges) > 4 and (lookup := _lookup(value, edges, first_code, count)) is not None:
            return lookup
        middle = len(edges) // 2
        below = self._inside(value, edges[: middle + 1], first_code, count)
        above = self._inside(value, edges[middle:], first_code + middle, count)
        return case([(apply(exp.LTE, value, edges[middle]), below)], above)

    def pick(self, number: Expr, values: Mapping[int, str | float]) -> Expr:
        first, last = min(values), max(values)
        if last - first >= _MOST_LOOKUP_CELLS:
            return super().pick(number, values)
        listed = call("list_value", *(literal(values.get(key)) for key in range(first, last + 1)))
        return call("list_extract", listed, apply(exp.Sub, number, first - 1))

    def code_among(self, code: Expr, chosen: Sequence[int], count: int) -> Expr:
        # DuckDB turns a longer IN into a join, which every row pays for whichever node it is in.
        if len(chosen) < 3:
            return super().code_among(code, chosen, count)
        bits = bytearray(b"0" * count)
        for place in chosen:
            bits[place] = ord("1")
        bit_string = exp.Cast(this=literal(bits.decode()), to=exp.DataType(this=Type.BIT))
        return apply(exp.EQ, call("get_bit", bit_string, cast(code, Type.INT)), 1)

    def constant_table(self, columns: Mapping[str, Sequence[float]]) -> exp.Query:
        def unnested(values: Sequence[float]) -> Expr:
            whole = Type.INT if max(map(abs, values)) < 2**31 else Type.BIGINT
            return call("unnest", _constant_list(values, Type.DOUBLE if isinstance(values[0], float) else whole))

        return select({name: unnested(values) for name, values in columns.items()})

    def pack(
        self, values: Sequence[Expr], prefix: str, is_small: bool = False
    ) -> tuple[dict[str, Expr], Sequence[Expr]]:
        if len(values) <= (1 if is_small else _MOST_COLUMNS_UNPACKED):
            return super().pack(values, prefix)
        return {prefix: call("list_value", *values)}, _ListMembers(prefix, range(1, len(values) + 1))

    def batch_size(self, grouping: Grouping) -> int:
        if _is_best_stacked(grouping):
            return _MOST_STACKED_PARTS * _part_size(grouping)
        return _MOST_GROUPING_SETS if grouping.is_coded else _MOST_SINGLE_PARTS

    def count_each(self, grouping: Grouping) -> exp.Query:
        if grouping.is_coded and not _is_best_stacked(grouping):
            return self.count_by_sets(grouping)
        size = _part_size(grouping)
        firsts = range(0, len(grouping.values), size)
        return union_all([self._count_part(grouping.part(first, size), first) for first in firsts])

    def _count_part(self, part: Grouping, first_item: int) -> exp.Query:
        passed = self.passed_on(part)
        values = {VALUE: part.values} | ({} if part.cells is None else {CELL: part.cells})
        if len(part.values) == 1:
            columns = {name: own[0] for name, own in values.items()}
            return self.grouped(part, select(columns | passed, part.source), literal(first_item))
        # Written inside UNNEST, a list takes time by the square of its length.
        lists = select({name: _as_list(own) for name, own in values.items()} | passed, part.source)
        items = call("range", literal(first_item), literal(first_item + len(part.values)))
        columns = {ITEM: call("unnest", items)} | {name: call("unnest", column(name)) for name in values}
        return self.grouped(part, select(columns | passed, lists), column(ITEM))


def _as_list(values: Sequence[Expr]) -> Expr:
    return values.as_array() if isinstance(values, PackedValues) else call("list_value", *values)


def _part_size(grouping: Grouping) -> int:
    """How many values one GROUP BY takes. One core scans a small table, but a statement's parts run side by side."""
    if not _is_best_stacked(grouping):
        return 1
    if isinstance(grouping.values, PackedValues):
        return len(grouping.values)
    return max(_FEWEST_VALUES_STACKED, _ROWS_IN_LONG_FORM // max(grouping.source_rows, 1))


def _is_best_stacked(grouping: Grouping) -> bool:
    return grouping.source_rows <= (_MOST_CODED_ROWS_STACKED if grouping.is_coded else _MOST_ROWS_STACKED)


def _constant_list(values: Sequence[float], kind: Type) -> Expr:
    """Cast from one text, which is far quicker to write and to parse than a literal for each number."""
    list_type = exp.DataType(this=Type.ARRAY, expressions=[exp.DataType(this=kind)], nested=True)
    return exp.Cast(this=literal(str(list(values))), to=list_type)


def _code_type(count: int) -> Type:
    return Type.UTINYINT if count <= 2**8 else Type.USMALLINT if count <= 2**16 else Type.UINT


def _lookup(value: Expr, edges: Sequence[float], first_code: int, count: int) -> Expr | None:
    """If the edges lie on a short grid, a list lookup that gives exactly what comparing with them would."""
    if not all(abs(edge) < 2**40 for edge in edges):
        return None
    decimals = [Decimal(repr(edge)) for edge in edges]
    per_unit = 10 ** max(0, *(-int(decimal.as_tuple().exponent) for decimal in decimals))
    first, *_ = wholes = [int(decimal * per_unit) for decimal in decimals]
    step = math.gcd(*(whole - first for whole in wholes))
    marks = [(whole - first) // step for whole in wholes]
    if marks[-1] > _MOST_LOOKUP_CELLS or max(per_unit, abs(first), abs(wholes[-1])) > 2**40:
        return None
    if isinstance(edges[0], int) and step == 1:
        cell = apply(exp.Sub, value, edges[0])
    else:
        # Arithmetic finds the nearest mark. Only a comparison with that mark can tell exactly which side a value is on.
        nearest = cast(apply(exp.Mul, apply(exp.Sub, value, edges[0]), per_unit / step), Type.BIGINT)
        its_whole = apply(exp.Add, apply(exp.Mul, cast(nearest, Type.DOUBLE), float(step)), float(first))
        its_edge = exp.Div(this=exp.Paren(this=its_whole), expression=literal(float(per_unit)), typed=True)
        cell = apply(exp.Add, nearest, cast(apply(exp.GT, value, its_edge), Type.BIGINT))
    codes = [first_code + bisect_left(marks, mark) for mark in range(1, marks[-1] + 1)]
    return call("list_extract", _constant_list(codes, _code_type(count)), cell)
