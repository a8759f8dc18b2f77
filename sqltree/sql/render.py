"""From a sqlglot tree to the text that one engine takes."""

import logging
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

from sqlglot import Dialect, ErrorLevel, exp
from sqlglot.errors import UnsupportedError
from sqlglot.generator import Generator

from sqltree.errors import OptionError, suggest
from sqltree.options.run_options import DIALECTS
from sqltree.sql.expressions import Expr, Intent, Type, name
from sqltree.sql.intents import ExactText, InfinityToNull, NanToNull, TrimmedText
from sqltree.sql.numbered_values import NumberedValue
from sqltree.sql.step_function import StepFunction

if TYPE_CHECKING:
    from sqltree.sql.dialects.base import Spelling

_TEXT_WIDTH = 100
_FREQUENT = (NanToNull, InfinityToNull, ExactText, TrimmedText)
"""Intents that stand in a fit's statements once for each column, and only wrap their value."""

# With no handler, sqlglot's warnings about a user's SQL would be printed beside our own message.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


def render(statement: Expr, dialect: str, pretty: bool = False) -> str:
    """The statement, whose nodes mean what they mean in DuckDB, with that meaning in the dialect.

    A construct that the dialect lacks is an error: leaving it out would change the meaning.
    """
    try:
        return _text(statement, dialect, pretty)
    except UnsupportedError as error:
        raise OptionError(f"This cannot be written in the SQL of {dialect}: {error}") from None


def _text(statement: Expr, dialect: str, pretty: bool) -> str:
    if dialect == "duckdb" and not pretty:
        # Copying costs more than generating, and DuckDB needs nothing respelled but NUL.
        generator = _duckdb_generator()(dialect=dialect, unsupported_level=ErrorLevel.RAISE)
        text = generator.generate(statement, copy=False)
        if "\0" not in text:
            return text
    spelled = spelling_of(dialect, pretty).statement(statement)
    generator = Dialect.get_or_raise(dialect).generator(
        pretty=pretty, max_text_width=_TEXT_WIDTH, unsupported_level=ErrorLevel.RAISE
    )
    return generator.generate(spelled, copy=False)


def spelling_of(dialect: str, pretty: bool = False) -> "Spelling":
    if dialect not in DIALECTS:
        raise OptionError(f"--dialect cannot be {dialect!r}. {suggest(dialect, DIALECTS)}")
    spelling: type[Spelling] = import_module(f"sqltree.sql.dialects.{dialect}").SPELLING
    return spelling(pretty)


@cache
def _duckdb_generator() -> type[Generator]:
    """DuckDB's generator, taught to write each intent as it meets it."""
    base = Dialect.get_or_raise("duckdb").generator_class
    writers = dict.fromkeys([*Intent.__subclasses__(), NumberedValue, StepFunction], _write_plainly)
    templates = {kind: _template(kind) for kind in _FREQUENT}
    leaves = {exp.Column: _write_column, exp.Identifier: _write_identifier, exp.DataType: _write_type}
    return type("IntentGenerator", (base,), {"TRANSFORMS": base.TRANSFORMS | writers | templates | leaves})


def _write_column(generator: Generator, column: exp.Column) -> str:
    is_bare = type(column.this) is exp.Identifier and sum(map(bool, column.args.values())) == 1
    return _write_identifier(generator, column.this) if is_bare else generator.column_sql(column)


def _write_identifier(generator: Generator, identifier: exp.Identifier) -> str:
    return _quoted(identifier.args["this"]) if identifier.args.get("quoted") else generator.identifier_sql(identifier)


def _write_type(generator: Generator, kind: exp.DataType) -> str:
    return _type_name(kind.this) if len(kind.args) == 1 else generator.datatype_sql(kind)


# Names and types are half of a statement's nodes, and the same few come again and again.
@lru_cache(maxsize=4_096)
def _quoted(text: str) -> str:
    return name(text).sql("duckdb")


@cache
def _type_name(kind: Type) -> str:
    return exp.DataType(this=kind).sql("duckdb")


def _write_plainly(generator: Generator, intent: Intent) -> str:
    return generator.sql(intent.plain())


def _template(kind: type[Intent]) -> Callable[[Generator, Intent], str]:
    """Generates the text around an intent's value once, so that each use costs only the value's own text."""
    around = kind(this=exp.Var(this="\0")).plain().sql("duckdb").split("\0")
    return lambda generator, intent: generator.sql(intent.this).join(around)


def as_written(parsed: Expr) -> Expr:
    """Mark a user's SQL, parsed in the engine's own dialect, so that it keeps the meaning it has there."""
    parsed.meta["as_written"] = True
    return parsed
