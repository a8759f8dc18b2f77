"""The heavy queries in the forms that Spark runs fastest."""

from sqlglot import exp

from sqltree.engines.shapes import Shapes
from sqltree.sql.expressions import call, literal, name, select
from sqltree.sql.grouping import CELL, ITEM, VALUE, Grouping


class SparkShapes(Shapes):
    def batch_size(self, grouping: Grouping) -> int:
        return 500

    def stacked(self, grouping: Grouping) -> exp.Query:
        fields = {ITEM: [literal(index) for index in range(len(grouping.values))], VALUE: list(grouping.values)}
        if grouping.cells is not None:
            fields[CELL] = list(grouping.cells)
        arrays = call("ARRAYS_ZIP", *(call("ARRAY", *values) for values in fields.values()))
        rows = exp.Aliases(this=call("INLINE", arrays), expressions=[name(field) for field in fields])
        return select([rows, *self.passed_on(grouping).values()], grouping.source)
