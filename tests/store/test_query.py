import json
from pathlib import Path

import duckdb
import pytest

import sqltree
from tests.store.helpers import STORE, save


def test_list_shows_each_version_in_order(run, icd, icd_tree):
    save(icd_tree.model, "=other")
    save(icd_tree.model, "fired")
    trees = json.loads(run("list", "--format", "json").stdout)
    assert [(tree["tree_name"], tree["tree_version"]) for tree in trees] == [("fired", 1), ("=other", 1), ("fired", 2)]
    assert (trees[0]["rows_used"], trees[0]["leaf_count"], trees[0]["options"]) == (437, 9, "--preset na-tree")
    assert run("list", "--format", "csv").stdout.split("\n")[2].startswith("'=other,1,fired,437,9,2,")


def test_query_reads_its_argument_or_stdin(run, icd):
    sql = "SELECT rule, upper_bound FROM sqltree_nodes WHERE node_id = 4; -- the published cut"
    assert run("query", sql, "--format", "csv").stdout == "rule,upper_bound\nLFdivHFPow <= 0.8012,0.8012\n"
    assert run("query", "-", stdin=sql).stdout.split("\n")[2] == "LFdivHFPow <= 0.8012       0.8012"


@pytest.mark.parametrize("sql", ["SHOW TABLES", "DESCRIBE sqltree_nodes", "FROM sqltree_trees"])
def test_duckdbs_other_ways_of_reading_work(icd_store, sql):
    assert len(sqltree.query(sql, store=icd_store)) > 0


def test_query_never_changes_the_store_even_on_a_connection_that_could(icd):
    with duckdb.connect(STORE) as connection:
        for sql in (
            "DELETE FROM sqltree_nodes",
            "SELECT 1; DROP TABLE sqltree_nodes",
            "SELECT * INTO copied FROM sqltree_nodes",
            "WITH gone AS (DELETE FROM sqltree_nodes RETURNING *) SELECT * FROM gone",
            "EXPLAIN ANALYZE DELETE FROM sqltree_nodes",
            "COPY sqltree_nodes TO 'icd.csv'",
            "ATTACH 'other.duckdb'",
            "",
        ):
            with pytest.raises(sqltree.OptionError, match="only reads"):
                sqltree.query(sql, store=connection)
        assert connection.sql("SELECT COUNT(*) FROM sqltree_nodes").fetchall() == [(13,)]
    assert sorted(map(str, Path().iterdir())) == ["icd.csv", STORE]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT * FROM nodes", "The stored tables are sqltree_trees"),
        ("SELECT 'a", "quote"),
        ("SELECT (1", "is not valid SQL"),
        ("SELECT 'infinity'::DATE", "Cast it to text"),
    ],
)
def test_a_mistake_gets_one_message(run, icd_store, sql, message):
    assert message in run("query", sql, "--store", icd_store, fails=True).stderr
