"""A class so small that it may be another one mistyped is pointed out."""

import pyarrow as pa
import pytest

import sqltree

TWO_CLASSES = ["died"] * 20 + ["lived"] * 80


def rows_with(labels):
    return pa.table({"x": [row % 9 for row in range(len(labels))], "y": labels})


def notes_on_the_target(caplog):
    return [record.message.partition(". A mistyped")[0] for record in caplog.records if "The target" in record.message]


@pytest.mark.parametrize(
    ("labels", "wanted"),
    [
        ([*TWO_CLASSES, "lived."], ["The target 'y' is 'lived.' in only 1 row"]),
        ([*TWO_CLASSES, "deid", "deid"], ["The target 'y' is 'deid' in only 2 rows"]),
        ([*TWO_CLASSES, "deid", "lvied", "lvied"], ["The target 'y' is 'deid', 'lvied' in only 2 rows or fewer each"]),
        ([0] * 80 + [1] * 20 + [11], ["The target 'y' is '11' in only 1 row"]),
        ([*TWO_CLASSES, "lost", "lost", "lost"], []),
        (["died"] + ["lived"] * 80, []),
    ],
)
def test_a_class_of_one_or_two_rows_is_named(labels, wanted, caplog):
    sqltree.fit(rows_with(labels), target="y")
    assert notes_on_the_target(caplog) == wanted


def test_the_remedy_gives_the_tree_of_the_clean_rows(caplog):
    found = sqltree.fit(rows_with([*TWO_CLASSES, "lived."]), target="y", na="y=lived.", preset="cart")
    assert notes_on_the_target(caplog) == []
    assert found.nodes.equals(sqltree.fit(rows_with(TWO_CLASSES), target="y", preset="cart").nodes)
