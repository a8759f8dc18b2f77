"""ClickHouse, through chdb or another DB-API driver."""

import re

from sqlglot import exp

from sqltree.engines.clickhouse_shapes import ClickHouseShapes
from sqltree.engines.dbapi import DBAPIEngine
from sqltree.model.features import Storage
from sqltree.sql.expressions import Relation, apply, call, column, literal, select, table

_STORAGE = {
    r"String|FixedString|Enum\d+|UUID": Storage.TEXT,
    r"Int(8|16|32|64)|UInt(8|16|32)": Storage.INTEGER,
    r"B?Float\d+": Storage.FLOAT,
    r"Decimal\d*|U?Int\d+": Storage.DECIMAL,
    r"Bool": Storage.BOOLEAN,
    r"Date(32)?": Storage.DATE,
    r"DateTime(64)?": Storage.TIMESTAMP_TZ,
}


class ClickHouseEngine(DBAPIEngine):
    shapes = ClickHouseShapes()

    def columns(self, relation: Relation) -> dict[str, Storage]:
        description = exp.Describe(this=exp.Subquery(this=select([exp.Star()], relation)))
        return {row[0]: _storage(row[1]) for row in self.send(description, self._rows)[1]}

    def table_names(self, schema: str | None = None) -> set[str]:
        here = apply(exp.EQ, column("database"), call("currentDatabase") if schema is None else literal(schema))
        return set(self.fetch(select([column("name")], table("tables", "system"), where=here))[0].to_pylist())


def _storage(type_name: str) -> Storage:
    bare = re.sub(r"(Nullable|LowCardinality)\(", "", type_name)
    return next((storage for names, storage in _STORAGE.items() if re.match(rf"({names})\b", bare)), Storage.OTHER)
