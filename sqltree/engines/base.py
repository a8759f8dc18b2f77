"""The interface that every database engine implements."""

import secrets
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from enum import Enum, auto
from typing import Self, TypeVar

import pyarrow as pa
from sqlglot import exp

from sqltree.arrays import as_arrow, as_numpy
from sqltree.engines.shapes import Shapes
from sqltree.errors import EngineError, OptionError
from sqltree.features.feature import Storage
from sqltree.masking import masked
from sqltree.messages import printable
from sqltree.options.run_options import RunOptions
from sqltree.options.spec import flag
from sqltree.sql.expressions import Expr, Relation, literal, name, table
from sqltree.sql.grouping import ITEM, Grouping
from sqltree.sql.render import render

Result = TypeVar("Result")

BATCH_ROWS = 122_880
LOCK_WAIT_SECONDS = 15.0
_INSERT_VALUES = 5_000


class Purpose(Enum):
    """Why a database is opened, which decides what may be written and which locks are taken."""

    READ_SOURCE = auto()
    WRITE_SCORES = auto()
    READ_STORE = auto()
    WRITE_STORE = auto()

    @property
    def writes(self) -> bool:
        return self in (Purpose.WRITE_SCORES, Purpose.WRITE_STORE)

    @property
    def is_store(self) -> bool:
        return self in (Purpose.READ_STORE, Purpose.WRITE_STORE)


def scratch_name() -> str:
    return f"sqltree_tmp_{secrets.token_hex(8)}"


def refuse_resources(options: RunOptions, engine: str, remedy: str) -> None:
    """Refuse --threads and --memory-limit, for an engine where sqltree cannot apply them."""
    for option in ("threads", "memory_limit"):
        if getattr(options, option) is not None:
            raise OptionError(f"{flag(option)} cannot be applied to {engine}. Leave it out, and {remedy}.")


class Engine(ABC):
    dialect: str
    label: str
    """The database's name in messages. It never holds a password."""
    shapes = Shapes()
    can_create = True
    """Whether `scratch` stores its rows. If not, each use reads the source again."""
    is_transactional = True
    """Whether what is done inside `transaction` happens in full or not at all."""

    def __init__(self, options: RunOptions) -> None:
        self.options = options
        self.statements = 0
        self.bytes_returned = 0
        """The size of all results so far, as Arrow data."""
        if options.read_only:
            self.can_create = False

    def fetch(self, query: Expr) -> pa.Table:
        return self.send(query, self._fetch)

    def run(self, statement: Expr) -> None:
        self.send(statement, self._run)

    def batches(self, query: Expr) -> Iterator[pa.RecordBatch]:
        """The query's rows in order, a batch at a time; at least one batch, and all with one schema.

        Send nothing else to this engine until the last batch has been read.
        """
        stream = self.send(query, self._batches)
        with self._own_errors():
            for batch in stream:
                self.bytes_returned += batch.nbytes
                yield batch

    def send(self, statement: Expr, execute: Callable[[str], Result]) -> Result:
        """Render and execute a statement. All statements pass here to be traced, counted and have errors translated."""
        text = render(statement, self.dialect)
        if self.options.show_sql:
            print(f"{printable(masked(text))};", file=sys.stderr)
        self.statements += 1
        with self._own_errors():
            result = execute(text)
        if isinstance(result, pa.Table):
            self.bytes_returned += result.nbytes
        return result

    @contextmanager
    def _own_errors(self) -> Iterator[None]:
        try:
            yield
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
            part = self.fetch(self.shapes.count_each(grouping.part(start, size)))
            items = as_arrow(as_numpy(part[ITEM]) + start)
            parts.append(part.set_column(part.column_names.index(ITEM), ITEM, items))
        return pa.concat_tables(parts, promote_options="permissive")

    @contextmanager
    def scratch(self, query: exp.Query) -> Iterator[Relation]:
        """The query's rows, kept until the block ends. An engine that may not create gives the query back."""
        if not self.can_create:
            yield self.unmerged(query)
            return
        kept = table(scratch_name())
        try:
            self._keep(kept, query)
            yield kept
        finally:
            # A scratch table goes with its connection, so a failed drop must not hide the first error.
            with suppress(EngineError):
                self._discard(kept)

    def in_any_order(self) -> AbstractContextManager[object]:
        """Inside the block, rows need not keep the order that their source has."""
        return nullcontext()

    def unmerged(self, query: exp.Query) -> Relation:
        """The query as a source whose columns are worked out once, however often the outer query reads them."""
        return query

    def _keep(self, kept: exp.Table, query: exp.Query) -> None:
        temporary = exp.Properties(expressions=[exp.TemporaryProperty()])
        self.run(exp.Create(this=kept, kind="TABLE", expression=query, properties=temporary))

    def _discard(self, kept: exp.Table) -> None:
        self.run(exp.Drop(tables=[kept], kind="TABLE", exists=True))

    def transaction(self) -> AbstractContextManager[object]:
        """Commit at the end of the block, or roll back. Inside the caller's own transaction, the caller commits."""
        return nullcontext()

    def append(self, target: exp.Table, rows: pa.Table) -> None:
        """Add rows to a table that has these columns."""
        columns = exp.Schema(this=target, expressions=[name(column) for column in rows.column_names])
        for batch in rows.to_batches(max_chunksize=max(1, _INSERT_VALUES // rows.num_columns)):
            tuples = [exp.Tuple(expressions=[literal(value) for value in row.values()]) for row in batch.to_pylist()]
            if tuples:
                self.run(exp.Insert(this=columns, expression=exp.Values(expressions=tuples)))

    def refresh(self, target: exp.Table) -> None:  # noqa: B027
        """Make sure that rows which other programs have added to a table are seen."""

    def is_part_of_another(self, target: exp.Table) -> bool:
        """Whether the table's rows are also another table's, as a partition's are."""
        return False

    @abstractmethod
    def columns(self, relation: Relation) -> dict[str, Storage]:
        """The relation's columns in order, without reading its rows."""

    @abstractmethod
    def table_names(self, schema: str | None = None) -> set[str]:
        """The tables and views in a schema, by default the current one; none if there is no such schema."""

    @abstractmethod
    def close(self) -> None:
        """Remove what this engine made, and close the connection unless it is the caller's."""

    @abstractmethod
    def _fetch(self, text: str) -> pa.Table: ...

    @abstractmethod
    def _batches(self, text: str) -> Iterator[pa.RecordBatch]: ...

    @abstractmethod
    def _run(self, text: str) -> None: ...

    @abstractmethod
    def _translated(self, error: Exception) -> BaseException | None:
        """Our error for one of the driver's, or None if it is not the driver's."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()
