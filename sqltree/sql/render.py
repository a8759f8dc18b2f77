"""From a sqlglot tree to the text that one engine takes."""

from sqltree.sql.expressions import Expr


def render(statement: Expr, dialect: str, pretty: bool = False) -> str:
    return statement.sql(dialect=dialect, pretty=pretty)
