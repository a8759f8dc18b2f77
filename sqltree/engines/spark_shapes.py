"""The heavy queries in the forms that Spark runs fastest."""

from collections.abc import Sequence

from sqlglot import exp

from sqltree.engines.shapes import Shapes
from sqltree.sql.dialects.base import cast_to
from sqltree.sql.expressions import Expr, apply, call, case, literal, name, not_null, select
from sqltree.sql.grouping import CELL, ITEM, VALUE, Grouping

_MOST_EDGES_IN_CASE = 64


class SparkShapes(Shapes):
    def bin_code(self, value: Expr, edges: Sequence[float]) -> Expr:
        """With many edges, a binary search in a loop: Spark takes long to plan and compile a large CASE."""
        if len(edges) <= _MOST_EDGES_IN_CASE:
            return super().bin_code(value, edges)
        is_whole = all(isinstance(edge, int) for edge in edges)
        texts = call("SPLIT", literal(",".join(map(str, edges))), literal(","))
        listed = cast_to(texts, "ARRAY<BIGINT>" if is_whole else "ARRAY<DOUBLE>")
        passed, step = exp.var("sqltree_passed"), exp.var("sqltree_step")
        further = apply(exp.Add, passed, step)
        onward = case([(apply(exp.GT, value, call("TRY_ELEMENT_AT", listed, further)), further)], passed)
        steps = call("ARRAY", *(literal(2**power) for power in reversed(range(len(edges).bit_length()))))
        search = call("AGGREGATE", steps, literal(0), exp.Lambda(this=onward, expressions=[passed, step]))
        return self.code(case([(not_null(value), search)]), len(edges) + 1)

    def batch_size(self, grouping: Grouping) -> int:
        return 500

    def stacked(self, grouping: Grouping) -> exp.Query:
        fields = {ITEM: [literal(index) for index in range(len(grouping.values))], VALUE: list(grouping.values)}
        if grouping.cells is not None:
            fields[CELL] = list(grouping.cells)
        arrays = call("ARRAYS_ZIP", *(call("ARRAY", *values) for values in fields.values()))
        rows = exp.Aliases(this=call("INLINE", arrays), expressions=[name(field) for field in fields])
        return select([rows, *self.passed_on(grouping).values()], grouping.source)
