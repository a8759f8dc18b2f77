"""DuckDB counts many columns rightly in each of its shapes, by statements that grow no faster than the columns."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
import sqlglot
from sqlglot import exp

import sqltree
from sqltree.engines.duckdb import DuckDBEngine
from sqltree.sql.expressions import apply, column, fenced, select, table, whole_sum
from sqltree.sql.grouping import ITEM, ROWS, VALUE, Grouping
from sqltree.sql.narrowing import narrowed
from sqltree.sql.render import as_written, render

# The shape follows the rows that a request claims, so a small table can take them all.
SHAPES = {
    "one list": {"source_rows": 10},
    "lists side by side": {"source_rows": 20_000},
    "a GROUP BY for each": {"source_rows": 10**6},
    "grouping sets": {"source_rows": 10**6, "is_coded": True},
}


@pytest.fixture
def engine():
    with DuckDBEngine(sqltree.RunOptions()) as engine:
        yield engine


def request_for(relation, count, shape, **more):
    """Of the rows with a `keep` above 0, each column plus 1, read through two subqueries."""
    inner = {f"a{at}": column(f"x{at}") for at in range(count)} | {"k": column("key"), "wanted": column("keep")}
    outer = {f"b{at}": apply(exp.Add, column(f"a{at}"), 1) for at in range(count)} | {"group": column("k")}
    source = select(outer, select(inner, relation), where=apply(exp.GT, column("wanted"), 0))
    return Grouping(source, [column(f"b{at}") for at in range(count)], keys=["group"], **SHAPES[shape], **more)


def random_columns(count):
    random = np.random.default_rng(count)
    columns = {f"x{at}": pa.array(random.integers(6, size=40), mask=random.random(40) < 0.2) for at in range(count)}
    return pa.table(columns | {"key": random.integers(2, size=40), "keep": random.integers(3, size=40)})


def present_values(rows, count):
    kept = [row for row in rows.to_pylist() if row["keep"]]
    return [(at, row[f"x{at}"] + 1, row["key"]) for row in kept for at in range(count) if row[f"x{at}"] is not None]


@pytest.mark.parametrize("count", [1, 33, 257])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_column_is_counted(engine, shape, count):
    rows = random_columns(count)
    found = engine.count_each(request_for(engine.register(rows), count, shape)).to_pylist()
    expected = Counter(present_values(rows, count))
    assert sorted(((own[ITEM], own[VALUE], own["group"]), own[ROWS]) for own in found) == sorted(expected.items())


@pytest.mark.parametrize("shape", ["lists side by side", "a GROUP BY for each"])
def test_each_column_keeps_its_own_cells(engine, shape):
    rows, count = random_columns(65), 65
    cells = [apply(exp.GT, column(f"b{at}"), at % 5) for at in range(count)]
    request = request_for(engine.register(rows), count, shape, cells=cells)
    expected = Counter((at, key, value > at % 5) for at, value, key in present_values(rows, count))
    found = [(own[ITEM], own["group"], own[ROWS]) for own in engine.count_each(request).to_pylist()]
    assert sorted(found) == sorted((at, key, rows) for (at, key, _), rows in expected.items())


@pytest.mark.parametrize("shape", SHAPES)
def test_a_carried_column_reaches_every_part_of_a_limited_source(engine, shape):
    rows, count = random_columns(33), 33
    columns = {f"x{at}": column(f"x{at}") for at in range(count)}
    source = fenced(select(columns | {"copies": column("keep")}, engine.register(rows), limit=25))
    measures = {ROWS: whole_sum(column("copies"))}
    request = Grouping(source, list(columns.values()), measures=measures, carried=["copies"], **SHAPES[shape])
    expected = Counter()
    for row in rows.to_pylist()[:25]:
        expected.update({(at, row[f"x{at}"]): row["keep"] for at in range(count) if row[f"x{at}"] is not None})
    found = {(own[ITEM], own[VALUE]): own[ROWS] for own in engine.count_each(request).to_pylist()}
    assert found == dict(expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_four_times_the_columns_take_about_four_times_the_sql(engine, shape):
    def length(count):
        request = request_for(table("wide"), count, shape)
        size = engine.shapes.batch_size(request)
        batches = (request.part(first, size) for first in range(0, count, size))
        return sum(len(render(engine.shapes.count_each(batch), "duckdb")) for batch in batches)

    assert length(512) < 4.5 * length(128)


@pytest.mark.parametrize(
    "query",
    [
        as_written(sqlglot.parse_one("SELECT x0 + 1 AS a, a * 2 AS b FROM t")),
        sqlglot.parse_one("SELECT DISTINCT x0 AS a, x1 AS b FROM t"),
        sqlglot.parse_one("SELECT x0 AS a, x1 AS b FROM t ORDER BY a LIMIT 5"),
        sqlglot.parse_one("SELECT x0 AS a, COUNT(*) AS b FROM t GROUP BY a"),
    ],
    ids=["a user's", "distinct", "sorted", "grouped"],
)
def test_a_column_stays_where_the_rows_or_another_column_may_depend_on_it(query):
    outer = select({"c": column("a"), "d": column("b")}, query)
    expected = select({"d": column("b")}, query)
    assert render(narrowed(outer, [column("d")]), "duckdb") == render(expected, "duckdb")
