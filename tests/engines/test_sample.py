import pytest

import sqltree
from tests.growth.tables import amounts_table, outline_of, random_table, readings_table


@pytest.mark.parametrize("case", ["classes", "categories", "rate", "repeating numbers"])
def test_every_engine_draws_the_same_sample(warehouse, case):
    rows = amounts_table(0, "rate", 2_000) if case == "rate" else random_table(0, 2_000, decimals=3)
    rows = rows.select(["colour", "size", "y"]) if case == "categories" else rows
    rows = readings_table("one", 2_000) if case == "repeating numbers" else rows
    options = {"sample": 400, "max_depth": 2} | ({"exposure": "t"} if case == "rate" else {})
    trees = sqltree.fit(warehouse.load(rows), "y", db=warehouse.db, **options), sqltree.fit(rows, "y", **options)
    assert outline_of(trees[0]) == outline_of(trees[1])
    # The figures of a runner-up are the sample's own.
    gains = [[own.gain for own in tree.model.members[0].root.runners_up] for tree in trees]
    assert gains[0] and gains[0] == pytest.approx(gains[1])
