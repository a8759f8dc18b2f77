"""Leaving out of a subquery the columns that nothing reads.

An engine drops them too, but only after it has parsed and bound them, which on a wide table takes longer than counting.
"""

from collections.abc import Iterable
from typing import Any

from sqlglot import exp

from sqltree.sql.expressions import Expr, Relation

_CLAUSES_SAFE_TO_NARROW = {"expressions", "from_", "where", "limit", "offset"}


def narrowed(source: Relation, readers: Iterable[Expr]) -> Relation:
    """The same rows, with at least the columns that these expressions read. A user's own SQL is left whole."""
    if not _can_narrow(source):
        return source
    read = {own.name for reader in readers for own in reader.find_all(exp.Column)}
    # A SELECT needs a column, even if none is read.
    kept = [item for item in source.expressions if item.alias in read] or source.expressions[:1]
    clauses: dict[str, Any] = source.args | {"expressions": kept}
    origin = clauses["from_"].this if clauses.get("from_") else None
    if isinstance(origin, exp.Subquery):
        inner = narrowed(origin.this, filter(None, [*kept, clauses.get("where")]))
        clauses["from_"] = exp.From(this=exp.Subquery(**origin.args | {"this": inner}))
    return exp.Select(**clauses)


def _can_narrow(source: Relation) -> bool:
    """Whether it is a plain SELECT of ours. Each column of a source is taken to depend on one row of its FROM alone."""
    return (
        isinstance(source, exp.Select)
        and not source.meta_get("as_written")
        and all(clause in _CLAUSES_SAFE_TO_NARROW for clause, value in source.args.items() if value)
        and all(isinstance(item, exp.Alias) for item in source.expressions)
    )
