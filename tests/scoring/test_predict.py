import csv
import io
import sqlite3
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqltree
from sqltree.engines.base import BATCH_ROWS
from tests.scoring.checks import assert_reproduces_counts

ADDED = ["node_id", "prediction", "p_fired", "p_nonfired"]


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def test_every_destination_gets_the_same_scores_and_they_reproduce_the_stored_counts(run, icd, icd_tree):
    printed = run("predict", "icd.csv").stdout
    given = rows_of(Path("icd.csv").read_text())
    assert [row[:5] for row in rows_of(printed)] == given
    assert rows_of(printed)[0][5:] == ADDED
    assert "Wrote 437 rows to out.csv" in run("predict", "icd.csv", "--out", "out.csv").stderr
    assert Path("out.csv").read_text() == printed
    run("predict", "icd.csv", "--out", "out.parquet")
    scores = pq.read_table("out.parquet")
    assert scores.to_pydict() == icd_tree.predict("icd.csv").to_pydict()
    assert [float(row[7]) for row in rows_of(printed)[1:]] == scores["p_fired"].to_pylist()
    assert_reproduces_counts(icd_tree.model, scores, [row[4] for row in given[1:]])


def test_explain_gives_each_rows_path_and_says_where_it_stopped(caplog):
    tree = sqltree.fit(
        pa.table({"x": [1, 2, 2] * 9, "c": ["p", "p", "q"] * 9, "y": list("aab") * 9}),
        "y",
        preset="cart",
        first_split="x<=1.5",
    )
    scores = tree.predict(pa.table({"x": [1, 2, 2, None], "c": ["p", "q", "new", "p"]}), explain=True)
    assert scores["rule_path"].to_pylist() == [
        "x <= 1.5",
        "x > 1.5 and c = q",
        "x > 1.5 (no branch for this c)",
        "all rows (no branch for this x)",
    ]
    assert "2 of 4 rows stopped at an inner node" in caplog.text and "1 at node 2 (c)" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("out", [None, "out.csv", "out.parquet"])
@pytest.mark.parametrize("where", [None, "x IN ('0', '1', '2', '3', '4', '5', '6', '7', '8', '9', '10', '11', '12')"])
def test_a_long_file_keeps_its_order_and_its_stopped_rows_are_counted(out, where, caplog):
    training = pa.table({"x": list(map(str, range(12))) * 9, "y": list("ab") * 54})
    tree, count = sqltree.fit(training, "y", preset="cart"), 13 * (BATCH_ROWS // 4)
    with duckdb.connect() as connection:
        rows = f"SELECT range AS id, CAST(range % 13 AS TEXT) AS x FROM range({count})"
        connection.execute(f"COPY ({rows}) TO 'in.parquet' (ROW_GROUP_SIZE 20000)")
        scores = tree.predict("in.parquet", out=out, where=where, threads=4)
        written = connection.sql(f"FROM '{out}'").to_arrow_table() if out else scores
    assert written["id"].to_pylist() == list(range(count))
    assert f"{count // 13:,} of {count:,} rows stopped" in caplog.text


def test_a_name_that_the_input_has_is_an_error_that_points_to_prefix(run, icd):
    run("predict", "icd.csv", "--out", "once.csv")
    assert "'node_id'. Give the new columns a --prefix" in run("predict", "once.csv", fails=True).stderr
    header = rows_of(run("predict", "once.csv", "--prefix", "t_").stdout)[0]
    assert header[5:] == [*ADDED, *(f"t_{name}" for name in ADDED)]


def test_classes_that_differ_only_in_case_get_distinct_columns():
    table = pa.table({"x": [1, 2, 3] * 9, "y": ["AA", "Aa", "aa"] * 9})
    scores = sqltree.fit(table, "y", preset="cart").predict(table[:3]).to_pydict()
    assert [scores[name] for name in ("p_AA", "p_Aa_2", "p_aa_3")] == [[1, 0, 0], [0, 1, 0], [0, 0, 1]]


def test_no_rows_give_a_header(run, icd):
    assert rows_of(run("predict", "icd.csv", "--where", "LVEF > 1000").stdout)[0][5:] == ADDED


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "scores.xlsx"], "must end in .csv or .parquet"),
        (["--into", "scores"], "Give --db"),
        (["--out", "a.csv", "--into", "a"], "Give one of them"),
        (["--replace"], "nothing to replace"),
        ([], "There is no store 'sqltree.duckdb'"),
    ],
)
def test_mistakes_get_one_message_and_leave_nothing(run, arguments, message):
    assert message in run("predict", "new.csv", *arguments, fails=True).stderr
    assert not list(Path().iterdir())


@pytest.mark.parametrize("out", ["out.csv", "out.parquet"])
def test_another_engines_rows_are_written_as_duckdbs_are(icd_tree, out, caplog):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE icd AS SELECT 'AA' AS snp2, 0.5 AS LFdivHFPow, NULL AS meanHRbpm, 30 AS LVEF")
    for _ in range(2):
        icd_tree.predict("icd", db=db, out=out)
    with duckdb.connect() as connection:
        assert connection.sql(f"FROM '{out}'").fetchall() == [("AA", 0.5, None, 30, 4, "nonfired", 2 / 15, 13 / 15)]
    assert f"Wrote 1 row to {out}" in caplog.text


@pytest.mark.parametrize("source", ["icd.csv", "i*.csv", '"./icd.csv"'])
def test_a_file_beside_db_is_not_read_as_if_it_were_a_table(run, icd, source):
    """DuckDB's own reader would take NA for a level, and send those rows to other leaves."""
    assert "give it as --store" in run("predict", source, "--db", "sqltree.duckdb", fails=True).stderr


def test_a_table_may_have_the_name_of_a_file(icd, icd_tree):
    with duckdb.connect() as db:
        db.execute("""CREATE TABLE "icd.csv" AS FROM read_csv('icd.csv', nullstr = 'NA') LIMIT 5""")
        assert icd_tree.predict("icd.csv", db=db)["node_id"].to_pylist() == [7, 8, 5, 5, 10]
