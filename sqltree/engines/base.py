"""What the rest of sqltree may ask of a database."""

import secrets
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Self, TypeVar

import pyarrow as pa
from sqlglot import exp

from sqltree.engines.shapes import Shapes
from sqltree.model.errors import EngineError
from sqltree.model.features import Storage
from sqltree.model.messages import printable
from sqltree.model.run_options import RunOptions
from sqltree.sql.expressions import Expr, Relation, table
from sqltree.sql.grouping import ITEM, Grouping
from sqltree.sql.render import render

Result = TypeVar("Result")


def scratch_name() -> str:
    return f"sqltree_tmp_{secrets.token_hex(8)}"


class Engine(ABC):
    dialect: str
    shapes = Shapes()
    can_create = True
    """Whether `scratch` stores its rows. If not, each use reads the source again."""

    def __init__(self, options: RunOptions) -> None:
        self.options = options

    def fetch(self, query: Expr) -> pa.Table:
        return self.send(query, self._fetch)

    def run(self, statement: Expr) -> None:
        self.send(statement, self._run)

    def send(self, statement: Expr, execute: Callable[[str], Result]) -> Result:
        """The gate that every statement goes through: it is traced, and its errors become ours."""
        text = render(statement, self.dialect)
        if self.options.show_sql:
            print(f"{printable(text)};", file=sys.stderr)
        try:
            return execute(text)
        except Exception as error:
            translated = self._translated(error)
            if translated is None:
                raise
            raise translated from None

    def count_each(self, grouping: Grouping) -> pa.Table:
        size = self.shapes.batch_size(grouping)
        if len(grouping.values) <= size:
            return self.fetch(self.shapes.count_each(grouping))
        parts = []
        for start in range(0, len(grouping.values), size):
            batch = slice(start, start + size)
            cells = None if grouping.cells is None else grouping.cells[batch]
            part = self.fetch(self.shapes.count_each(replace(grouping, values=grouping.values[batch], cells=cells)))
            items = pa.array(part[ITEM].cast(pa.int64()).to_numpy() + start)
            parts.append(part.set_column(part.column_names.index(ITEM), ITEM, items))
        return pa.concat_tables(parts, promote_options="permissive")

    @contextmanager
    def scratch(self, query: exp.Query) -> Iterator[Relation]:
        """The query's rows, kept until the block ends. An engine that may not create gives the query back."""
        if not self.can_create:
            yield query
            return
        kept = table(scratch_name())
        temporary = exp.Properties(expressions=[exp.TemporaryProperty()])
        try:
            self.run(exp.Create(this=kept, kind="TABLE", expression=query, properties=temporary))
            yield kept
        finally:
            # A temporary table goes with its connection, so a failed drop must not hide the first error.
            with suppress(EngineError):
                self.run(exp.Drop(tables=[kept], kind="TABLE", exists=True))

    @abstractmethod
    def columns(self, relation: Relation) -> dict[str, Storage]:
        """The relation's columns in order, without reading its rows."""

    @abstractmethod
    def close(self) -> None:
        """Remove what this engine made, and close the connection unless it is the caller's."""

    @abstractmethod
    def _fetch(self, text: str) -> pa.Table: ...

    @abstractmethod
    def _run(self, text: str) -> None: ...

    @abstractmethod
    def _translated(self, error: Exception) -> BaseException | None:
        """Our error for one of the driver's, or None if it is not the driver's."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()
