"""Scoring into a table of the source's own database."""

from collections.abc import Sequence
from contextlib import suppress

from sqlglot import exp

from sqltree.engines.base import Engine, scratch_name
from sqltree.model.errors import EngineError, OptionError
from sqltree.scoring.output import Tally, counter_of
from sqltree.sql.expressions import Expr, column, count_rows, name, select
from sqltree.store.layout import is_stored_table


def write_table(engine: Engine, query: exp.Select, target: exp.Table, replace: bool, tallied: Sequence[str]) -> Tally:
    """The table appears whole or not at all, and one that it replaces stays until the new rows are all there."""
    label = repr(".".join(part.name for part in target.parts))
    if is_stored_table(target.name):
        raise OptionError(f"--into {label} is one of the tables that hold the trees. Choose another name.")
    if any(_may_be_same(target, read) for read in query.find_all(exp.Table)):
        raise OptionError(f"--into {label} is the source, and the source is never changed. Choose another name.")
    exists = _exists(engine, target)
    if exists and not replace:
        raise OptionError(f"The table {label} exists already. Choose another --into, or add --replace.")
    with engine.transaction():
        if exists or not engine.is_transactional:
            _create_then_rename(engine, query, target, exists)
        else:
            engine.run(exp.Create(this=target, kind="TABLE", expression=query))
    counts = {key: select([column(key), count_rows()], target, group_by=[column(key)]) for key in tallied}
    return {key: counter_of(engine.fetch(counting)) for key, counting in counts.items()}


def _may_be_same(one: exp.Table, other: exp.Table) -> bool:
    schemas = {table.db.lower() for table in (one, other) if table.db}
    return one.name.lower() == other.name.lower() and len(schemas) <= 1


def _exists(engine: Engine, target: exp.Table) -> bool:
    """Asked of the engine itself, which knows its rules for case and its search path."""
    try:
        engine.fetch(select([exp.Star()], target, limit=0))
    except EngineError:
        return False
    return True


def _create_then_rename(engine: Engine, query: exp.Select, target: exp.Table, exists: bool) -> None:
    draft = exp.Table(**target.args | {"this": name(scratch_name())})
    # Spark would take a bare new name for one in the current schema; the others allow nothing else.
    renamed = exp.Table(this=target.this) if engine.is_transactional else target
    try:
        engine.run(exp.Create(this=draft, kind="TABLE", expression=query))
        if exists:
            engine.run(_drop(target))
    except BaseException:
        with suppress(EngineError):
            engine.run(_drop(draft))
        raise
    engine.run(exp.Alter(this=draft, kind="TABLE", actions=[exp.AlterRename(this=renamed)]))


def _drop(target: exp.Table) -> Expr:
    return exp.Drop(tables=[target], kind="TABLE", exists=True)
