"""A user's own SQL over the stored tables. It can read them and never change them."""

import pyarrow as pa
import sqlglot
from sqlglot import exp

from sqltree.model.errors import EngineError, OptionError
from sqltree.sql.expressions import Expr, name
from sqltree.sql.render import as_written
from sqltree.store.layout import TABLES, is_stored_table
from sqltree.store.store import Store

_READING = (exp.Query, exp.Describe, exp.Summarize, exp.Show, exp.Pivot, exp.Values)
_WRITING = (exp.DML, exp.DDL, exp.Into, exp.Lock, exp.Drop, exp.Alter, exp.TruncateTable, exp.Command)


def answer(store: Store, text: str) -> pa.Table:
    query = _parsed(text, store.engine.dialect)
    store.check_readable()
    if store.schema:
        for stored in query.find_all(exp.Table):
            if not stored.db and is_stored_table(stored.name):
                stored.set("db", name(store.schema))
    try:
        return store.engine.fetch(query)
    except EngineError as error:
        raise OptionError(f"The query failed: {error}\nThe stored tables are {', '.join(TABLES)}.") from None


def _parsed(text: str, dialect: str) -> Expr:
    try:
        parsed = sqlglot.parse(text, dialect=dialect)
    except sqlglot.ParseError as error:
        near = error.errors[0]["highlight"] if error.errors else text
        raise OptionError(f"The query cannot be read near {near!r}. Give one SELECT in {dialect}'s SQL.") from None
    except (sqlglot.TokenError, RecursionError):
        raise OptionError("The query cannot be read. Check that each quote and bracket in it is closed.") from None
    statements = [statement for statement in parsed if statement and not isinstance(statement, exp.Semicolon)]
    if len(statements) != 1 or not isinstance(statements[0], _READING) or statements[0].find(*_WRITING):
        raise OptionError(f"`query` only reads, one statement at a time, so it will not run {text!r}. Give one SELECT.")
    return as_written(statements[0])
