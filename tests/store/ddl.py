"""The files in sql/ddl. After a change to the stored tables, write them again with `python -m tests.store.ddl`."""

from pathlib import Path

from sqltree.sql.render import render
from sqltree.store.layout import FORMAT_VERSION, definitions

SQL = Path(__file__).parents[2] / "sql"
IS_TRANSACTIONAL = {"duckdb": True, "postgres": True, "sqlite": True, "spark": False}


def ddl(dialect):
    heading = f"-- The stored tables, format {FORMAT_VERSION}, as sqltree creates them. See docs/stored-tables.md.\n"
    statements = definitions(None, IS_TRANSACTIONAL[dialect])
    return heading + "".join(f"\n{render(statement, dialect, pretty=True)};\n" for statement in statements)


if __name__ == "__main__":
    for dialect in IS_TRANSACTIONAL:
        (SQL / "ddl" / f"{dialect}.sql").write_text(ddl(dialect))
