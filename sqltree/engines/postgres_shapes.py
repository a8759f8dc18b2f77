"""The heavy queries in the forms that PostgreSQL runs fastest."""

from sqltree.engines.shapes import Shapes


class PostgresShapes(Shapes):
    pass
