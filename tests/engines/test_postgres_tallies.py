"""PostgreSQL counts a large table's codes by adding up tallies, and finds what GROUP BY finds."""

import math
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

import sqltree
from sqltree.engines import postgres_tallies
from sqltree.engines.connect import connect
from sqltree.options.run_options import RunOptions
from sqltree.sql.expressions import column, select, table
from sqltree.sql.grouping import Grouping
from tests.engines.conftest import needs
from tests.engines.tables import assert_reproduces_counts, assert_same_tree, large, loaded

pytestmark = needs("postgres")

SUMS_OF_TALLIES = 'SUM("c0")'


@pytest.fixture
def tallies_at_any_size(monkeypatch):
    monkeypatch.setattr(postgres_tallies, "FEWEST_ROWS_PER_CLASS", 1)
    monkeypatch.setattr(postgres_tallies, "MOST_MEAN_CODES", math.inf)
    monkeypatch.setattr(postgres_tallies, "FEATURE_COUNTS", range(100))


def medium():
    rows = large(12_000)
    grade = (rows["y"].to_numpy() + (rows["visits"].to_numpy() > 0)).astype("int32")
    return rows.append_column("grade", pa.array(grade)).append_column("mass", pa.array(1.0 + np.arange(12_000) % 3))


FEATURES = ["skewed", "spiky", "visits", "day", "site"]
KINDS = {
    "default": {},
    "exact": {"thresholds": "exact", "max_depth": 3},
    "special codes": {"special": "spiky=0", "min_leaf": "8%"},
    "three classes": {"target": "grade", "max_segments": 3, "max_depth": 3},
    "one-vs-rest": {"target": "grade", "multiclass": "one-vs-rest", "max_depth": 2},
    "in batches": {"memory_limit": "32MB", "prune": False, "max_depth": 7},
}


@pytest.mark.usefixtures("tallies_at_any_size")
@pytest.mark.parametrize("rows_per_cell", [0, math.inf], ids=["summed", "grouped"])
@pytest.mark.parametrize("kind", KINDS)
def test_tallies_give_the_same_tree(postgres, kind, rows_per_cell, monkeypatch, capsys):
    monkeypatch.setattr(postgres_tallies, "FEWEST_ROWS_PER_CELL", rows_per_cell)
    source, options = loaded(postgres, medium), {"target": "y", "features": FEATURES} | KINDS[kind]
    tree = sqltree.fit(source, db=postgres.db, show_sql=True, **options)
    statements = capsys.readouterr().err
    assert "SCALE(" in statements and (SUMS_OF_TALLIES in statements) == (rows_per_cell == 0)
    assert_same_tree(tree, sqltree.fit(medium(), **options | {"memory_limit": None}))
    if kind != "one-vs-rest":
        assert_reproduces_counts(tree, postgres.sql(tree.to_sql(source, db=postgres.db)), options["target"])


@pytest.mark.usefixtures("tallies_at_any_size")
def test_tallies_give_the_same_folds(postgres, capsys):
    options = {"target": "y", "features": FEATURES, "max_depth": 2, "folds": 3}
    found = sqltree.cv(loaded(postgres, medium), db=postgres.db, show_sql=True, **options)
    assert SUMS_OF_TALLIES in capsys.readouterr().err
    assert found.to_dict() == sqltree.cv(medium(), **options).to_dict()


@pytest.mark.usefixtures("tallies_at_any_size")
def test_a_pair_is_found_among_more_tallies_than_one_statement_takes(postgres, capsys):
    numbers = np.random.default_rng(0).integers(0, 4, size=(40, 11_000))
    outcome = (numbers[5] > 1) ^ (numbers[37] > 1)
    rows = pa.table({f"x{index:02}": values for index, values in enumerate(numbers)} | {"y": outcome * 1})
    tree = sqltree.fit(postgres.load(rows), db=postgres.db, target="y", show_sql=True)
    assert 'SUM("c39")' in capsys.readouterr().err
    assert set(tree.importance) == {"x05", "x37"}
    assert_same_tree(tree, sqltree.fit(rows, target="y"))


@pytest.mark.usefixtures("tallies_at_any_size")
@pytest.mark.parametrize(
    "options", [{"weight": "mass"}, {"target": "mass", "numeric": "mass"}, {"model": "scorecard"}, {"sample": 11_000}]
)
def test_codes_stay_plain_where_more_than_rows_is_summed(postgres, options, capsys):
    options = {"target": "y", "features": FEATURES} | options
    sqltree.fit(loaded(postgres, medium), db=postgres.db, show_sql=True, **options)
    statements = capsys.readouterr().err
    assert "CREATE TEMPORARY TABLE" in statements and "SCALE(" not in statements


@pytest.mark.usefixtures("tallies_at_any_size")
@pytest.mark.parametrize("rows", [9_999, 10_000])
def test_a_count_never_spills_into_the_next_code(postgres, rows):
    highest = postgres_tallies.MOST_CODES - 1
    codes = {
        "first": [0] * rows,
        "last": [highest] * rows,
        "mixed": [None if row % 7 == 0 else row * row % 50 for row in range(rows)],
        "absent": [None] * rows,
    }
    source = table(postgres.load(pa.table({name: pa.array(values, pa.int32()) for name, values in codes.items()})))
    tallies = postgres_tallies.tallies_for(list(codes), [highest + 1] * len(codes), rows, class_count=1)
    stored = select(tallies.written([column(name) for name in codes]), source)
    with connect(postgres.db, RunOptions()) as engine:
        found = engine.fetch(tallies.counts(Grouping(stored, tallies))).to_pylist()
    wanted = Counter((item, code) for item, values in enumerate(codes.values()) for code in values if code is not None)
    assert {(row["item"], row["value"]): row["n"] for row in found} == wanted


@pytest.mark.parametrize(
    ("code_counts", "rows", "class_count", "are_used"),
    [
        ([65] * 20, 200_000, 2, True),
        ([65] * 20, 199_999, 2, False),
        ([65] * 20, 200_000, 3, False),
        ([256] * 20, 10**6, 2, False),
        ([301] + [3] * 20, 10**6, 2, False),
        ([3] * 101, 10**6, 2, False),
        ([3] * 9, 10**6, 2, False),
    ],
)
def test_tallies_are_for_many_rows_and_few_codes(code_counts, rows, class_count, are_used):
    columns = [f"c{index}" for index in range(len(code_counts))]
    assert bool(postgres_tallies.tallies_for(columns, code_counts, rows, class_count)) == are_used
