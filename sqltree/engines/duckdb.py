"""DuckDB: the engine for files and frames, and the default store."""

import tempfile
from pathlib import Path

import duckdb
import pyarrow as pa
from sqlglot import exp

from sqltree.engines.base import Engine, scratch_name
from sqltree.engines.duckdb_shapes import DuckDBShapes
from sqltree.model.errors import EngineError
from sqltree.model.features import Storage
from sqltree.model.run_options import RunOptions
from sqltree.sql.expressions import Relation, select, table

_STORAGE = {
    Storage.TEXT: ("varchar", "enum", "uuid"),
    Storage.INTEGER: ("tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger"),
    Storage.FLOAT: ("float", "double"),
    Storage.DECIMAL: ("decimal", "ubigint", "hugeint", "uhugeint"),
    Storage.BOOLEAN: ("boolean",),
    Storage.DATE: ("date",),
    Storage.TIMESTAMP: ("timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"),
    Storage.TIMESTAMP_TZ: ("timestamp with time zone",),
}
_STORAGE_BY_TYPE = {type_id: storage for storage, type_ids in _STORAGE.items() for type_id in type_ids}


class DuckDBEngine(Engine):
    dialect = "duckdb"
    shapes = DuckDBShapes()

    def __init__(self, options: RunOptions) -> None:
        super().__init__(options)
        self._folder = tempfile.TemporaryDirectory(prefix="sqltree-")
        self.folder = Path(self._folder.name)
        """For spill and spooled input; removed on close."""
        settings: dict[str, str | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "temp_directory": str(self.folder / "spill"),
            "perfect_ht_threshold": 20,
        }
        if options.threads:
            settings["threads"] = options.threads
        if options.memory_limit:
            settings["memory_limit"] = options.memory_limit
        self._connection = duckdb.connect(":memory:", config=settings)

    def register(self, frame: object) -> exp.Table:
        """A name under which statements can read an Arrow table."""
        name = scratch_name()
        self._connection.register(name, frame)
        return table(name)

    def columns(self, relation: Relation) -> dict[str, Storage]:
        def described(text: str) -> dict[str, Storage]:
            result = self._connection.sql(text)
            pairs = zip(result.columns, result.types, strict=True)
            return {name: _STORAGE_BY_TYPE.get(kind.id, Storage.OTHER) for name, kind in pairs}

        return self.send(select([exp.Star()], relation, limit=0), described)

    def close(self) -> None:
        self._connection.close()
        self._folder.cleanup()

    def _fetch(self, text: str) -> pa.Table:
        return self._connection.sql(text).to_arrow_table()

    def _run(self, text: str) -> None:
        self._connection.execute(text).fetchall()

    def _translated(self, error: Exception) -> BaseException | None:
        if isinstance(error, duckdb.InterruptException) or isinstance(error.__cause__, KeyboardInterrupt):
            return KeyboardInterrupt()
        if isinstance(error, duckdb.Error):
            return EngineError(str(error).split("\n\nLINE ")[0])
        return None
