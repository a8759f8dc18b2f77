"""The heavy queries in the forms that ClickHouse runs fastest."""

import math
from collections.abc import Sequence

from sqlglot import exp

from sqltree.engines.shapes import Shapes
from sqltree.sql.expressions import Expr, Type, call, case, cast, column, literal, not_null, select
from sqltree.sql.grouping import CELL, ITEM, VALUE, Grouping


class ClickHouseShapes(Shapes):
    def bin_code(self, value: Expr, edges: Sequence[float]) -> Expr:
        if not edges or not all(isinstance(edge, float) or abs(edge) < 2**52 for edge in edges):
            return super().bin_code(value, edges)
        # The least value of each bin. roundDown lifts all that lie below the first to it.
        starts = [math.nextafter(edge, math.inf) for edge in edges]
        lows = _array([literal(low) for low in [float(edges[0]), *starts]])
        low = call("roundDown", cast(value, Type.DOUBLE), lows)
        code = call("transform", low, lows, call("range", literal(len(edges) + 1)), literal(0))
        return self.code(case([(not_null(value), code)]), len(edges) + 1)

    def stacked(self, grouping: Grouping) -> exp.Query:
        fields = {ITEM: [literal(index) for index in range(len(grouping.values))], VALUE: list(grouping.values)}
        if grouping.cells is not None:
            fields[CELL] = list(grouping.cells)
        arrays = {f"sqltree_{field}": _array(values) for field, values in fields.items()}
        query = select(
            {field: column(f"sqltree_{field}") for field in fields} | self.passed_on(grouping),
            select(arrays | self.passed_on(grouping), grouping.source),
        )
        first, *others = map(column, arrays)
        query.set("joins", [exp.Join(this=first, expressions=others, kind="ARRAY")])
        return query


def _array(values: list[Expr]) -> Expr:
    return exp.Array(expressions=values)
