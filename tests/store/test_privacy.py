"""What the tree does not need is not kept."""

import csv
import json
from pathlib import Path

import pytest

import sqltree
from sqltree.store import layout
from tests.store.helpers import STORE

NURSES = ("Abernathy", "Bellweather", "Castellano", "Drummond", "Eriksdottir", "Featherstone", "Galbraith")


@pytest.fixture
def tree():
    """Each nurse has one ill and one well patient in ward A and two well ones in B, so no split on them gains."""
    rows = [(ward, nurse, ill) for nurse in NURSES for ward, ill in zip("AABB", "ynnn", strict=True)] * 20
    rows.append(("B", NURSES[0].upper(), "n"))
    with Path("rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("ward", "nurse", "ill"), *rows])
    tree = sqltree.fit("rows.csv", "ill", store=STORE, max_depth=1, categories="one-vs-rest")
    assert [feature.name for feature in tree.model.used_features] == ["ward"]
    return tree


def test_levels_of_an_unused_feature_are_only_in_the_rules_of_runners_up(tree):
    stored = {name: json.dumps(sqltree.query(f"FROM {name}").to_pylist(), default=str) for name in layout.TABLES}
    rules = stored.pop(layout.RUNNERS_UP)
    private = [nurse.lower() for nurse in NURSES if nurse not in rules]
    assert len(private) >= len(NURSES) - 1
    assert not [nurse for nurse in NURSES if nurse.lower() in "".join(stored.values()).lower()]
    for shown in (tree.show("html"), tree.show("json"), tree.to_sql("rows")):
        assert "ward" in shown
        assert not [nurse for nurse in private if nurse in shown.lower()]
