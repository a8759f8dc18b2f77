"""Small inputs that broke other tree tools. `predict` and the exported SQL must agree on each."""

import math
import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqltree


def repeated(values, labels, kind=None):
    return pa.table({"x": pa.array(values * 20, kind), "y": list(labels) * 20})


def grown(table, **options):
    """Through a Parquet file and a store, as on the command line."""
    pq.write_table(table, "train.parquet")
    with duckdb.connect() as store:
        sqltree.fit("train.parquet", "y", store=store, **{"preset": "cart"} | options)
        return sqltree.load(store)


def scored(tree, table):
    pq.write_table(table, "new.parquet")
    predicted = tree.predict("new.parquet")
    with duckdb.connect() as connection:
        connection.execute("CREATE VIEW new AS FROM 'new.parquet'")
        exported = connection.sql(tree.to_sql("new")).to_arrow_table()
    assert exported.column_names == predicted.column_names
    added = predicted.column_names[table.num_columns :]
    assert exported.select(added).equals(predicted.select(added))
    return predicted.to_pydict()


@pytest.mark.parametrize(
    "table",
    [
        repeated([0.1, 0.2], "ab", pa.float32()),
        repeated([1.0, math.nextafter(1.0, 2)], "ab"),
        repeated([9007199254740992, 9007199254740993], "ab"),
        repeated([7, None], "ab"),
        repeated([1.0, 2.0, math.nan, None], "abcc"),
        repeated(["NA", "EU", None], "abc"),
        repeated([1e-30, 3e-30, 1e30, 3e30], "abab"),
    ],
    ids=["floats", "next double", "past 2^53", "present or missing", "NaN and NULL", "Namibia", "tiny and huge"],
)
def test_the_classes_separate_perfectly(table):
    assert scored(grown(table), table)["prediction"] == table["y"].to_pylist()


def test_nan_and_null_take_one_branch():
    table = repeated([1.0, 2.0, math.nan, None], "abcc")
    tree = grown(table)
    (missing,) = [node for node in tree.nodes.to_pylist() if node["branch_kind"] == "missing"]
    assert missing["row_count"] == scored(tree, table)["node_id"].count(missing["node_id"]) == 40


def test_a_missing_value_that_training_never_saw_stops_at_the_root_and_is_reported(caplog):
    scores = scored(grown(repeated([1, 2], "ab")), pa.table({"x": [None, 1]}))
    assert (scores["node_id"][0], scores["p_a"][0], scores["p_b"][0]) == (0, 0.5, 0.5)
    assert "1 of 2 rows stopped at an inner node" in caplog.text


def test_an_unseen_level_stops_at_the_root_unless_a_branch_takes_all_others():
    table, green = repeated(["red", "blue", None], "abc"), pa.table({"x": ["green"]})
    assert scored(grown(table), green)["node_id"] == [0]
    tree = grown(table, categories="one-vs-rest")
    (node_id,) = scored(tree, green)["node_id"]
    assert tree.nodes["branch_kind"][node_id].as_py() == "not_equal"


def test_odd_names_and_levels_stay_text():
    names, levels = ["order id", 'a"b', "select", "50%"], ["O'Brien", "a,b", "x\\y", "${v}", "<b>"]
    rows = [{name: level if name == own else "-" for name in names} | {"y": level} for own in names for level in levels]
    table = pa.Table.from_pylist(rows * 20)
    tree = grown(table)
    assert set(tree.importance) == set(names)
    assert scored(tree, table)["prediction"] == table["y"].to_pylist()


def test_sixty_levels_in_groups():
    chance = random.Random(0)
    codes = [chance.randrange(60) for _ in range(5000)]
    table = pa.table({"x": [f"level {code}" for code in codes], "y": ["abc"[code % 3] for code in codes]})
    assert scored(grown(table), table)["prediction"] == table["y"].to_pylist()


def test_identical_columns_score_the_same_whatever_the_order_of_the_rows():
    table = repeated([1, 2, 3], "abb").append_column("twin", pa.array([1, 2, 3] * 20))
    shuffled = table.take(random.Random(0).sample(range(60), 60))
    disagreeing = pa.table({"x": [1, 3], "twin": [3, 1]})
    assert scored(grown(table), disagreeing) == scored(grown(shuffled), disagreeing)


def test_a_split_whose_leaves_call_the_same_class_still_gives_two_risks():
    table = pa.table({"x": [0] * 50 + [1] * 50, "y": ["a"] * 90 + ["b"] * 10})
    scores = scored(grown(table, preset=None), pa.table({"x": [0, 1]}))
    assert scores["prediction"] == ["a", "a"]
    assert scores["p_b"][0] < 0.02 and scores["p_b"][1] > 0.18
