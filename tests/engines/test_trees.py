"""The same rows give the same tree on every engine, and its exported SQL gives the same scores."""

import math
from functools import cache

import numpy as np
import pyarrow as pa
import pytest

import sqltree
from tests.engines.conftest import on
from tests.engines.tables import (
    FEATURES,
    as_held,
    assert_reproduces_counts,
    assert_same_tree,
    large,
    loaded,
    patients,
    scores,
)

pytestmark = pytest.mark.slow

KINDS = {
    "default": {},
    "deep": {"preset": "cart", "max_depth": 12, "features": ["age", "dose"]},
    "na-tree": {"preset": "na-tree"},
    "multiway": {"max_segments": 3, "categories": "per-value", "criterion": "gain-ratio", "max_depth": 3},
    "weighted": {"weight": "mass", "frequency": "copies", "thresholds": "bins:8", "max_depth": 3},
    "one-vs-rest": {"target": "grade", "multiclass": "one-vs-rest", "max_depth": 2},
    "floor and codes": {
        "min_leaf": "4%",
        "special": {"age": [61, 62, 63, 64, 65, 66], "ward": "NA"},
        "monotone": "age=up",
        "prune": False,
        "max_depth": 4,
    },
    "steered": {
        "hierarchy": "wards.csv",
        "first_split": "floor",
        "na": "age=61",
        "where": "copies < 3",
        "max_depth": 2,
    },
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_tree(warehouse, kind, tmp_path):
    (tmp_path / "wards.csv").write_text("ward,floor\na,low\nB,high\nb,low\nÉ,high\nNA,low\n", encoding="utf-8")
    options, source = {"target": "died", "features": FEATURES} | KINDS[kind], loaded(warehouse, patients)
    rows = as_held(warehouse, patients())
    wanted = sqltree.fit(rows, **options)
    tree = sqltree.fit(source, db=warehouse.db, **options)
    assert_same_tree(tree, wanted)
    scored = warehouse.sql(tree.to_sql(source, db=warehouse.db))
    assert scores(scored) == scores(wanted.predict(rows).to_pylist())
    if kind in ("default", "deep", "na-tree", "multiway", "floor and codes"):
        assert_reproduces_counts(tree, scored, "died")


def test_every_type_is_split_on_and_exported_without_sight_of_the_table(owned):
    tree = sqltree.fit(patients(), target="died", features=FEATURES, preset="cart", max_depth=7)
    assert set(tree.importance) == set(FEATURES)
    zone = "UTC" if owned.dialect == "clickhouse" else None  # it has no timestamps without a zone
    statement = tree.to_sql(loaded(owned, patients), owned.dialect, timezone=zone)
    assert_reproduces_counts(tree, owned.sql(statement), "died")


@cache
def large_tree(thresholds):
    return sqltree.fit(large(), target="y", max_depth=3, thresholds=thresholds)


def test_a_binned_table(warehouse):
    source = loaded(warehouse, large)
    tree = sqltree.fit(source, db=warehouse.db, target="y", max_depth=3)
    assert_same_tree(tree, large_tree("auto"))
    assert_reproduces_counts(tree, warehouse.sql(tree.to_sql(source, db=warehouse.db)), "y")


def test_a_floor_and_special_codes_on_a_binned_table(warehouse):
    source, options = loaded(warehouse, large), {"target": "y", "min_leaf": "8%", "special": "spiky=0"}
    tree = sqltree.fit(source, db=warehouse.db, **options)
    assert any(node.branch.or_missing for node in tree.model.members[0].nodes[1:])
    assert_same_tree(tree, sqltree.fit(large(), **options))
    assert_reproduces_counts(tree, warehouse.sql(tree.to_sql(source, db=warehouse.db)), "y")


def test_exact_thresholds_on_a_large_table(owned):
    tree = sqltree.fit(loaded(owned, large), db=owned.db, target="y", max_depth=3, thresholds="exact")
    assert_same_tree(tree, large_tree("exact"))


@pytest.mark.parametrize("engine", on("postgres", "postgres_reader"))
def test_as_many_columns_as_a_table_can_have(engine, request):
    warehouse = request.getfixturevalue(engine)
    genes = {f"g{gene}": [float((row * gene) % 23) for row in range(40)] for gene in range(1_599)}
    rows = pa.table({name: pa.array(values, pa.float32()) for name, values in genes.items()})
    rows = rows.append_column("y", pa.array([int(value > 9) for value in genes["g1598"]]))
    tree = sqltree.fit(warehouse.load(rows), db=warehouse.db, target="y", preset="cart")
    assert_same_tree(tree, sqltree.fit(rows, target="y", preset="cart"))


@pytest.mark.parametrize("engine", on("clickhouse", "postgres"))
def test_many_binned_features(engine, request):
    warehouse, options = request.getfixturevalue(engine), {"target": "y", "thresholds": "bins:255", "max_depth": 2}
    numbers = np.random.default_rng(0).normal(size=(32, 600))
    rows = pa.table({f"x{index}": values for index, values in enumerate(numbers)} | {"y": (numbers[7] > 0) * 1})
    limit = "SELECT getSetting('max_query_size') AS size" if engine == "clickhouse" else "SHOW work_mem"
    before = warehouse.sql(limit)
    assert_same_tree(sqltree.fit(warehouse.load(rows), db=warehouse.db, **options), sqltree.fit(rows, **options))
    assert warehouse.sql(limit) == before


@pytest.mark.parametrize("engine", on("postgres", "postgres_reader"))
def test_more_coded_features_than_one_statement_counts(engine, request, capsys):
    warehouse, draw = request.getfixturevalue(engine), np.random.default_rng(0)
    codes = draw.integers(4, size=(35, 10_500))
    columns = {f"x{index:02}": pa.array(own, mask=draw.random(len(own)) < 0.05) for index, own in enumerate(codes)}
    signal = codes[[0, 31, 32, 34]].sum(axis=0) + draw.normal(size=10_500)
    rows = pa.table(columns | {"y": (signal > 6) * 1})
    source, options = warehouse.load(rows), {"target": "y", "max_depth": 4}
    tree = sqltree.fit(source, db=warehouse.db, show_sql=True, **options)
    assert (capsys.readouterr().err.count("CREATE TEMPORARY TABLE") > 1) == warehouse.can_write
    assert set(tree.importance) >= {"x00", "x31", "x32", "x34"}
    assert_same_tree(tree, sqltree.fit(rows, **options))
    assert_reproduces_counts(tree, warehouse.sql(tree.to_sql(source, db=warehouse.db)), "y")


ODD_LEVELS = [
    *("O'Brien", "''", 'say "no"', '", "a": 0, "', "{}", "null"),
    *("x\\y", "x\\\\y", "ends\\", "\\u00e9", "a\\nb", "a\nb"),
    *("50%", "%s", "%(a)s", "%%", "$1"),
    *("\u00e9", "e\u0301", "É", "東京", "🙂"),
]


@pytest.mark.parametrize("engine", on("postgres"))
@pytest.mark.parametrize(("copies", "sample"), [(20, None), (460, None), (460, 2_000)])
@pytest.mark.parametrize(("feature", "target"), [("odd", "plain"), ("plain", "odd")])
def test_many_levels_that_need_escaping(engine, copies, sample, feature, target, request):
    warehouse, levels = request.getfixturevalue(engine), [*ODD_LEVELS, None]
    rows = pa.table({"odd": levels * copies, "plain": [f"p{at}" for at in range(len(levels))] * copies})
    source, options = warehouse.load(rows), {"target": target, "features": [feature], "preset": "id3", "sample": sample}
    tree = sqltree.fit(source, db=warehouse.db, **options)
    assert_same_tree(tree, sqltree.fit(rows, **options))
    scored = [row for row in warehouse.sql(tree.to_sql(source, db=warehouse.db)) if row[target] is not None]
    assert all(row["prediction"] == row[target] for row in scored)
    assert_reproduces_counts(tree, scored, target)


def case(values, classes="ab", kind=None):
    return pa.table({"x": pa.array(values * 20, kind), "y": list(classes) * 20})


def odd_names():
    levels = ["O'Brien", "a,b", "x\\y", "${v}", "<b>"]
    names = ["order id", 'a"b', "select", "50%", "${v}"]
    columns = {name: [levels[at] if row == at else "other" for row in range(6)] * 20 for at, name in enumerate(names)}
    return pa.table(columns | {"y": [*levels, "100%"] * 20})


HARD_CASES = {
    "float": case([0.1, 0.2], kind=pa.float32()),
    "neighbouring doubles": case([1.0, math.nextafter(1, 2)]),
    "past 2^53": case([9007199254740992, 9007199254740993]),
    "NaN and NULL": case([1.0, 2.0, math.nan, None], "abcc"),
    "present or missing": case([7, None]),
    "NA is a level": case(["NA", "EU", None], "abc"),
    "tiny and huge": case([1e-30, 3e-30, 1e30, 3e30], "abcd"),
    "infinite": case([-math.inf, 0.0, math.inf], "abc"),
    "odd names": odd_names(),
}


@pytest.mark.parametrize("name", HARD_CASES)
def test_inputs_that_broke_other_tools(owned, name):
    rows = HARD_CASES[name]
    source = owned.load(rows)
    tree = sqltree.fit(source, db=owned.db, target="y", preset="cart")
    assert_same_tree(tree, sqltree.fit(rows, target="y", preset="cart"))
    scored = owned.sql(tree.to_sql(source, owned.dialect))
    assert_reproduces_counts(tree, scored, "y")
    assert all(row["prediction"] == row["y"] and row[f"p_{row['y']}"] == 1 for row in scored)


def test_a_value_that_no_branch_takes_stops_at_its_node(owned):
    def score(trained_on, value, kind, **options):
        tree = sqltree.fit(trained_on, target="y", preset="cart", **options)
        (row,) = owned.sql(tree.to_sql(owned.load(pa.table({"x": pa.array([value], kind)})), owned.dialect))
        return tree.nodes["rule"][row["node_id"]].as_py() if row["node_id"] else (row["p_a"], row["p_b"])

    colours = case(["red", "blue", None], "abc")
    assert score(case([1, 2]), None, pa.int64()) == (0.5, 0.5)
    assert score(colours, "green", pa.string()) == (1 / 3, 1 / 3)
    assert "!=" in score(colours, "green", pa.string(), categories="one-vs-rest")


def test_many_levels_twin_columns_and_a_split_that_changes_no_call(owned):
    levels = [f"level {row * 7 % 60}" for row in range(5_000)]
    twins = pa.table({"x": levels, "twin": levels, "y": [str(row * 7 % 60 % 3) for row in range(5_000)]})
    same_call = pa.table({"x": [0] * 50 + [1] * 50, "y": ["no"] * 90 + ["yes"] * 10})
    for rows, options in ((twins, {"preset": "cart"}), (same_call, {})):
        source = owned.load(rows.take(list(reversed(range(len(rows))))))
        tree = sqltree.fit(source, db=owned.db, target="y", **options)
        assert_same_tree(tree, sqltree.fit(rows, target="y", **options))
        assert_reproduces_counts(tree, owned.sql(tree.to_sql(source, owned.dialect)), "y")


def test_a_tree_from_a_csv_file_scores_the_same_text_in_a_table(owned, tmp_path):
    texts = {
        "cost": ["$1,200.50", "$15", " $7.25 ", "NA", ""],
        "seen": ["31/01/2024", "1/2/2024", "15/06/1999", "NA", "", "20/12/2030", "13/01/2024"],
        "unit": ["ICU", " ICU", "ward", "NA", "", "day"],
    }
    columns = {name: [values[row % len(values)] for row in range(210)] for name, values in texts.items()}
    columns["y"] = [f"c{(row % 5 < 1) + (row % 7 in (1, 5)) + (row % 6 < 2)}" for row in range(210)]
    lines = [";".join(row) for row in [list(columns), *zip(*columns.values(), strict=True)]]
    (tmp_path / "raw.csv").write_text("\n".join(lines))
    tree = sqltree.fit("raw.csv", target="y", preset="cart")
    assert set(tree.importance) == set(texts)
    assert_reproduces_counts(tree, owned.sql(tree.to_sql(owned.load(pa.table(columns)), owned.dialect)), "y")
