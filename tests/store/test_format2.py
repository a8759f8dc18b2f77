"""Every later release must open fixtures/format2.duckdb and format2.json and score the same. Never write them again.

They hold trees and scorecards for every kind of target, grown on the synthetic rows of format2.csv.
"""

import json
import shutil
from collections import defaultdict

import duckdb
import pyarrow.parquet as pq
import pytest

import sqltree
from sqltree.features.feature import Kind
from sqltree.model.branches import BranchKind
from sqltree.store import layout
from tests.conftest import FIXTURES

ROWS = FIXTURES / "format2.csv"
SCORES = defaultdict(list)
for scored in pq.read_table(FIXTURES / "format2.scores.parquet").to_pylist():
    SCORES[scored["tree_name"], scored["tree_version"]].append(pytest.approx(json.loads(scored["scores"])))


@pytest.fixture(scope="module")
def store():
    with duckdb.connect(FIXTURES / "format2.duckdb", read_only=True) as connection:
        yield connection


def test_it_covers_every_table_and_what_format_1_lacked(store):
    assert [table for table in layout.FORMATS[2] if not store.table(table).shape[0]] == []
    models = [sqltree.load(store, *key).model for key in SCORES]
    branches = [node.branch for model in models for member in model.members for node in member.nodes if node.branch]
    assert BranchKind.SPECIAL in {branch.kind for branch in branches} and any(own.or_missing for own in branches)
    kinds = {feature.kind for model in models for feature in model.used_features}
    assert kinds >= {Kind.TIME, Kind.DURATION, Kind.ORDINAL}


@pytest.mark.parametrize("key", SCORES, ids=str)
def test_predict_and_the_exported_sql_score_the_same(store, key):
    tree = sqltree.load(store, *key)
    assert tree.predict(ROWS, keep=[]).to_pylist() == SCORES[key]
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE rows AS FROM read_csv(?, all_varchar = true)", [str(ROWS)])
        assert connection.sql(tree.export("rows", text="*", keep=[])).to_arrow_table().to_pylist() == SCORES[key]


def test_the_model_file_is_the_same_model(store):
    assert sqltree.load(FIXTURES / "format2.json").model == sqltree.load(store, "classes").model


def test_the_promoted_version_is_in_use(store):
    assert [sqltree.load(store, name).version for name in ("classes", "survival")] == [1, 2]


@pytest.mark.parametrize("key", SCORES, ids=str)
def test_saving_a_tree_again_writes_all_that_was_stored(store, key):
    shutil.copy(FIXTURES / "format2.duckdb", "sqltree.duckdb")
    of_one_save = {*layout.KEY, "save_number", "created_at", "format_version"}
    with duckdb.connect("sqltree.duckdb") as copy:
        sqltree.load(copy, *key).save(copy, "again")
        for table in layout.FORMATS[2].keys() - {layout.PROMOTIONS}:
            columns = ", ".join(f'"{name}"' for name in store.table(table).columns if name not in of_one_save)
            query = f"SELECT {columns} FROM {table} WHERE tree_name = ? AND tree_version = ? ORDER BY ALL"
            stored = store.execute(query, key).fetchall()
            if table == layout.POINTS:  # its predictions are worked out anew, and the last bit of exp varies by CPU
                stored = [(*kept, pytest.approx(predicted, rel=1e-14, abs=0)) for *kept, predicted in stored]
            assert copy.execute(query, ("again", 1)).fetchall() == stored, table
