"""The heavy queries in the forms that DuckDB runs fastest."""

from sqltree.engines.shapes import Shapes


class DuckDBShapes(Shapes):
    pass
