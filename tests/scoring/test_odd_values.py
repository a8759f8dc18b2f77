"""Odd names, odd levels and extreme numbers, through fit, store, load, predict and export."""

import math
import random
import sqlite3
import sys
from datetime import date, datetime

import duckdb
import pyarrow as pa
import pytest

import sqltree
from tests.scoring.checks import assert_reproduces_counts

PIECES = [
    *"'\"`\\%?$;,.{}[]*<>=\n\r\t\x1b\u202e",
    "--",
    "/*",
    "${v}",
    "{{ x }}",
    " THEN ",
    "é",
    "東",
    "🙂",
    "NULL",
    "a",
]
EXTREMES = [
    [0.0, -0.0, 5e-324, -5e-324, 1e-310, 1e-30, 0.1, 0.1 + 0.2, 0.3, 1e30, math.nan, math.inf, -math.inf],
    [sys.float_info.max, math.nextafter(sys.float_info.max, 0), -sys.float_info.max, 1.0, math.nextafter(1, 2)],
    [-(2**63), -(2**63) + 1, -1, 0, 2**53, 2**53 + 1, 2**63 - 2, 2**63 - 1],
    [date.min, date(1582, 10, 10), date(1969, 12, 31), date(1970, 1, 1), date.max],
    [datetime(1900, 1, 1), *(datetime(2024, 2, 29, 23, 59, 59, micros) for micros in (0, 1, 2, 999_999))],
    [True, False],
]
OPTIONS = [
    {"preset": "cart"},
    {"preset": "id3"},
    {"preset": "na-tree", "max_depth": 4},
    {"preset": "cart", "max_segments": 4, "thresholds": "bins:4"},
    {"preset": "cart", "multiclass": "one-vs-rest", "max_depth": 3},
]


def odd_table(chance):
    def texts(count):
        return [f"{''.join(chance.choices(PIECES, k=3))}{index}{chance.choice(PIECES)}" for index in range(count)]

    pools = [*chance.sample(EXTREMES, 3), [*texts(5), "", " "], texts(3)]
    columns = {name: chance.choices([*pool, None], k=60) for name, pool in zip(texts(5), pools, strict=True)}
    target = list(columns)[-1]
    columns[target] = chance.choices(pools[-1], k=60)
    return pa.table(columns), target


@pytest.mark.parametrize("seed", [*range(5), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(5, 60))])
def test_the_training_rows_reproduce_every_stored_count(seed):
    table, target = odd_table(random.Random(seed))
    with duckdb.connect() as connection:
        connection.register("rows", table)
        grown = sqltree.fit("rows", target, db=connection, save=True, **OPTIONS[seed % len(OPTIONS)])
        tree = sqltree.load(connection)
        assert tree.model == grown.model
        predicted = tree.predict("rows", db=connection, explain=True)
        exported = connection.sql(tree.to_sql("rows", explain=True)).to_arrow_table()
    assert_reproduces_counts(tree.model, predicted, table[target].to_pylist())
    added = predicted.column_names[table.num_columns :]
    assert exported.column_names == predicted.column_names
    assert exported.select(added).equals(predicted.select(added))
    assert _in_sqlite(table, tree.to_sql("rows", "sqlite", explain=True)) == [
        tuple(row.values()) for row in predicted.select(added).to_pylist()
    ]


def _in_sqlite(table, query):
    connection = sqlite3.connect(":memory:")
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in table.column_names)
    connection.execute(f"CREATE TABLE rows ({names})")
    rows = [[str(value) if isinstance(value, date) else value for value in row.values()] for row in table.to_pylist()]
    connection.executemany(f"INSERT INTO rows VALUES ({', '.join('?' * table.num_columns)})", rows)
    return [row[table.num_columns :] for row in connection.execute(query)]
