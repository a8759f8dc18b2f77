"""DuckDB: the engine for files and frames, and the default store."""

import glob
import os
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import duckdb
import pyarrow as pa
from sqlglot import exp

from sqltree.engines.arrow_durations import with_durations
from sqltree.engines.base import BATCH_ROWS, Engine, Result, refuse_resources, scratch_name
from sqltree.engines.case_aliases import CaseAliases, Rows
from sqltree.engines.duckdb_shapes import DuckDBShapes
from sqltree.engines.temporary_folder import TemporaryFolder
from sqltree.engines.worker import Worker
from sqltree.errors import EngineError, OptionError
from sqltree.features.feature import Storage
from sqltree.options.run_options import RunOptions
from sqltree.sql.expressions import Expr, Relation, all_of, apply, call, column, literal, name, select, table

_STORAGE = {
    Storage.TEXT: ("varchar", "enum", "uuid"),
    Storage.INTEGER: ("tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger"),
    Storage.FLOAT: ("double",),
    Storage.FLOAT32: ("float",),
    Storage.DECIMAL: ("decimal", "ubigint", "hugeint", "uhugeint"),
    Storage.BOOLEAN: ("boolean",),
    Storage.DATE: ("date",),
    Storage.TIMESTAMP: ("timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"),
    Storage.TIMESTAMP_TZ: ("timestamp with time zone", "timestamptz_ns"),
    Storage.TIME: ("time", "time_ns"),
    Storage.DURATION: ("interval",),
    Storage.BYTES: ("blob",),
}
_STORAGE_BY_TYPE = {type_id: storage for storage, type_ids in _STORAGE.items() for type_id in type_ids}
_SETTINGS: dict[str, str | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    # Otherwise a mistyped table name can find one of our own Python variables.
    "python_enable_replacements": False,
    "parquet_metadata_cache": True,
    "perfect_ht_threshold": 20,
    # This optimizer takes quadratic time over thousands of CASE expressions.
    "disabled_optimizers": "common_subexpressions",
    "TimeZone": "UTC",
}
_SMALL_JOBS_LOCK = threading.Lock()


def _small_job_connection() -> duckdb.DuckDBPyConnection:
    with _SMALL_JOBS_LOCK:
        return _small_job_database(os.getpid()).cursor()


@cache
def _small_job_database(process_id: int) -> duckdb.DuckDBPyConnection:
    """One for each process. It has no threads of its own, so a fork is safe, and it never spills to disk.

    Optimizing a small job's statements takes longer than it saves.
    """
    return duckdb.connect(
        ":memory:", config=_SETTINGS | {"threads": 1, "temp_directory": "", "enable_optimizer": False}
    )


class DuckDBEngine(Engine):
    """A new database in memory, or the caller's connection.

    With `is_small_job`, it is a connection of its own to a database that the process keeps: starting a database takes
    longer than scoring a few rows. Such a job may create only temporary tables.
    """

    dialect = "duckdb"
    label = "DuckDB"
    shapes = DuckDBShapes()

    def __init__(
        self, options: RunOptions, connection: duckdb.DuckDBPyConnection | None = None, is_small_job: bool = False
    ) -> None:
        super().__init__(options)
        if connection is not None:
            refuse_resources(options, "a DuckDB connection of yours", "SET threads or memory_limit on the connection")
        self._folder: TemporaryFolder | None = None
        self.case_aliases = CaseAliases()
        self.returns_durations = False
        """Set when the source's intervals were Arrow durations, so that they are returned as such."""
        self.before_sending: Callable[[Expr], None] | None = None
        """Is shown each statement first, so that a source can fetch what the statement reads."""
        self._is_ours = connection is None
        self._is_small_job = is_small_job and not (options.threads or options.memory_bytes)
        self._registered: list[str] = []
        if self._is_small_job:
            connection = _small_job_connection()
        self._connection = connection or duckdb.connect(":memory:", config=self._settings())
        self._worker = Worker(self._connection.interrupt, is_quick=self._is_small_job)
        if connection is None:  # in a notebook or REPL, a new database would draw it on stdout
            self._set("enable_progress_bar", False)

    def _set(self, setting: str, is_on: bool) -> None:
        self.run(exp.Set(expressions=[exp.SetItem(this=apply(exp.EQ, exp.var(setting), is_on), kind="SESSION")]))

    @contextmanager
    def in_any_order(self) -> Iterator[None]:
        if not self._is_ours:
            yield
            return
        # Keeping the order costs a second copy of the rows that a filter leaves.
        self._set("preserve_insertion_order", False)
        try:
            yield
        finally:
            with suppress(EngineError):
                self._set("preserve_insertion_order", True)

    @property
    def folder(self) -> Path:
        """Holds DuckDB's spill files and temporary copies of the input. It is removed on close."""
        self._folder = self._folder or TemporaryFolder()
        return self._folder.path

    def _settings(self) -> dict[str, str | int | float | list[str]]:
        settings = _SETTINGS | {"temp_directory": str(self.folder / "spill")}
        if self.options.threads:
            settings["threads"] = self.options.threads
        if self.options.memory_bytes:
            settings["memory_limit"] = f"{self.options.memory_bytes}B"
        return settings

    def send(self, statement: Expr, execute: Callable[[str], Result]) -> Result:
        if self.before_sending:
            self.before_sending(statement)
        return super().send(self.case_aliases.in_statement(statement), execute)

    def register(self, frame: object) -> exp.Table:
        """Register an Arrow table or stream as a view, and return the view."""
        view = scratch_name()
        with self._own_errors():
            self._connection.register(view, frame)
        self._registered.append(view)
        return table(view)

    def columns(self, relation: Relation) -> dict[str, Storage]:
        def described(text: str) -> dict[str, Storage]:
            result = self._connection.sql(text)
            pairs = zip(self.case_aliases.real_names(result.columns), result.types, strict=True)
            return {name: _STORAGE_BY_TYPE.get(kind.id, Storage.OTHER) for name, kind in pairs}

        if isinstance(relation, exp.Table):
            self._refuse_file(relation)
        return self.send(select([exp.Star()], relation, limit=0), described)

    def _refuse_file(self, named: exp.Table) -> None:
        """Refuse a table name that is really a file, which DuckDB would read with its own guesses about types."""
        text = ".".join(part.name for part in named.parts)
        is_file = "." in text and any(glob.iglob(os.path.expanduser(text), recursive=True))  # noqa: PTH111, PTH207
        if is_file and named.name not in self.table_names(named.db or None):
            raise OptionError(
                f"{text!r} is a file, and with --db the source is a table or a SELECT. "
                "Leave out --db; if the trees are kept there, give it as --store."
            )

    def table_names(self, schema: str | None = None) -> set[str]:
        wanted = call("CURRENT_SCHEMA") if schema is None else literal(schema)
        here = [
            apply(exp.EQ, column("table_catalog"), call("CURRENT_DATABASE")),
            apply(exp.EQ, exp.Lower(this=column("table_schema")), exp.Lower(this=wanted)),
        ]
        query = select([column("table_name")], table("tables", "information_schema"), where=all_of(here))
        return set(self.fetch(query)[0].to_pylist())

    def append(self, target: exp.Table, rows: pa.Table) -> None:
        # Offered as a bare stream: for a table, DuckDB imports pyarrow.dataset, and that imports pandas.
        view = self.register(rows.__arrow_c_stream__())
        columns = exp.Schema(this=target, expressions=[name(column) for column in rows.column_names])
        self.run(exp.Insert(this=columns, expression=select([exp.Star()], view)))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._is_in_transaction():
            yield
            return
        try:
            self.run(exp.Transaction())
            yield
            self.run(exp.Commit())
        except BaseException:
            # A failed commit has rolled back already.
            with suppress(EngineError):
                self.run(exp.Rollback())
            raise

    def _is_in_transaction(self) -> bool:
        """Whether two queries get one transaction id. DuckDB has no flag, and a second BEGIN aborts the first."""
        current = select([call("TXID_CURRENT")])
        return bool(self.fetch(current).equals(self.fetch(current)))

    def close(self) -> None:
        try:
            if self._is_ours:
                self._connection.close()
                return
            for view in self._registered:
                with suppress(duckdb.Error):
                    self._connection.unregister(view)
        finally:
            self._worker.close()
            if self._folder:
                self._folder.remove()

    def _fetch(self, text: str) -> pa.Table:
        return self._as_given(self._worker.do(lambda: self._arrow_table(text)))

    def _arrow_table(self, text: str) -> pa.Table:
        if not self._is_small_job:
            return self._connection.sql(text).to_arrow_table()
        # `sql` plans a statement twice, which for few rows costs more than the copy that `execute` warns of.
        result = self._connection.execute(text)
        with _SMALL_JOBS_LOCK, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Arrow output on a DB-API result")
            return result.to_arrow_table()

    def _batches(self, text: str) -> Iterator[pa.RecordBatch]:
        reader = self._worker.do(lambda: self._connection.sql(text).to_arrow_reader(BATCH_ROWS))
        is_empty = True
        try:
            while (batch := self._worker.do(lambda: next(reader, None))) is not None:
                is_empty = False
                yield self._as_given(batch)
        except OSError as error:  # how Arrow passes on a failure in mid-stream
            raise duckdb.Error(str(error)) from None
        if is_empty:
            yield self._as_given(pa.RecordBatch.from_pylist([], schema=reader.schema))

    def _as_given(self, rows: Rows) -> Rows:
        """The rows with the names and types that the source had."""
        rows = self.case_aliases.with_real_names(rows)
        return with_durations(rows) if self.returns_durations else rows

    def _run(self, text: str) -> None:
        self._worker.do(lambda: self._connection.execute(text).fetchall())

    def _translated(self, error: Exception) -> BaseException | None:
        if isinstance(error, duckdb.InterruptException) or str(error) == "Query interrupted":
            return KeyboardInterrupt()
        if isinstance(error, duckdb.OutOfMemoryException):
            cause = str(error).splitlines()[0]
            return EngineError(f"{cause}\nRaise --memory-limit, lower --threads, or make room in the temporary folder.")
        if isinstance(error, duckdb.Error):
            return EngineError(str(error).split("\n\nLINE ")[0])
        return None
