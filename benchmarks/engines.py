"""Time, statements and bytes returned for the standard fit on each engine.

    python benchmarks/engines.py [--rows 1000000] [--more-rows 5000000] [--repeats 3] [--engines duckdb postgres ...]

The servers are started and stopped here. Loading is not timed. The engines take turns, and a time is their median.
"""

import argparse
import io
import sqlite3
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median
from unittest import mock

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from make_table import main as make_table

import sqltree
from sqltree.engines.base import Engine

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from tests.engines.servers import postgres_server, spark_session  # noqa: E402


def definition(path):
    types = {pa.float64(): "DOUBLE PRECISION", pa.int64(): "BIGINT", pa.int32(): "INTEGER", pa.string(): "TEXT"}
    return f"CREATE TABLE speed ({', '.join(f'{field.name} {types[field.type]}' for field in pq.read_schema(path))})"


@contextmanager
def in_duckdb(path):
    database = path.with_suffix(".duckdb")
    with duckdb.connect(database) as connection:
        connection.read_parquet(str(path)).create("speed")
    yield database


@contextmanager
def in_postgres(path):
    import psycopg

    with postgres_server() as url:
        with psycopg.connect(url(), autocommit=True) as connection:
            connection.execute(definition(path))
            with connection.cursor().copy("COPY speed FROM STDIN (FORMAT csv)") as copy:
                for batch in pq.ParquetFile(path).iter_batches():
                    text = io.BytesIO()
                    pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=False))
                    copy.write(text.getvalue())
            connection.execute("VACUUM ANALYZE speed")
        yield url()


@contextmanager
def in_spark(path):
    with spark_session() as session:
        session.read.parquet(str(path)).createTempView("speed")
        yield session


@contextmanager
def in_clickhouse(path):
    from chdb import dbapi

    with closing(dbapi.connect(str(path.with_suffix(".clickhouse")))) as connection:
        connection.cursor().execute(f"CREATE TABLE speed ENGINE MergeTree ORDER BY () AS SELECT * FROM file('{path}')")
        yield connection


@contextmanager
def in_sqlite(path):
    database = path.with_suffix(".sqlite")
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(definition(path))
        for batch in pq.ParquetFile(path).iter_batches():
            marks = ", ".join("?" * batch.num_columns)
            connection.executemany(f"INSERT INTO speed VALUES ({marks})", zip(*batch.to_pydict().values(), strict=True))
    yield f"sqlite:///{database}"


ENGINES = {
    "duckdb": in_duckdb,
    "postgres": in_postgres,
    "spark": in_spark,
    "clickhouse": in_clickhouse,
    "sqlite": in_sqlite,
}


def measured(db):
    """The tree, and the seconds, statements and bytes that it took."""
    fit = sqltree.fit
    with mock.patch.object(Engine, "__init__", autospec=True, side_effect=Engine.__init__) as opened:
        start = time.perf_counter()
        tree = fit("speed", target="y", db=db, max_depth=6)
        seconds = time.perf_counter() - start
    engines = [call.args[0] for call in opened.call_args_list]
    return tree, seconds, sum(one.statements for one in engines), sum(one.bytes_returned for one in engines)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--more-rows", type=int, default=5_000_000, help="The second size; 0 leaves it out.")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    arguments = parser.parse_args()

    first = arguments.engines[0]
    print(f"| Engine | Rows | Seconds | Against {first} | Statements | Bytes returned | Same tree |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for rows in filter(None, (arguments.rows, arguments.more_rows)):
        with tempfile.TemporaryDirectory() as folder, ExitStack() as servers:
            path = Path(folder, "speed.parquet")
            make_table(rows, str(path), 0)
            databases = {engine: servers.enter_context(ENGINES[engine](path)) for engine in arguments.engines}
            turns = [{engine: measured(db) for engine, db in databases.items()} for _ in range(arguments.repeats)]
        seconds = {engine: median(turn[engine][1] for turn in turns) for engine in databases}
        for engine, (tree, _, statements, size) in turns[0].items():
            is_same = "yes" if tree.nodes.equals(turns[0][first][0].nodes) else "NO"
            cells = f"{rows:,} | {seconds[engine]:.2f} | {seconds[engine] / seconds[first]:.1f}x | {statements}"
            print(f"| {engine} | {cells} | {size:,} | {is_same} |", flush=True)


if __name__ == "__main__":
    main()
