"""Files that disagree with each other, or within themselves, on how a value is written."""

import duckdb
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqltree
from sqltree import DataError
from tests.data.reading import labelled, understood, write


def test_parquet_files_that_disagree_on_a_type():
    pq.write_table(pa.table({"x": [1, 2], "code": [1, 2], "died": [0.0, 1.0]}), "1.parquet")
    pq.write_table(pa.table({"x": ["1.5", "NA"], "code": ["a", "b"], "died": ["0", "1"]}), "2.parquet")
    expected = {"x": [1, 2, 1.5, None], "code": ["1", "2", "a", "b"], "died": ["0", "1", "0", "1"]}
    assert understood("*.parquet").values == expected


def test_text_files_that_disagree_on_the_decimal_mark():
    write("x,fee,died\n1.5,950,Yes\n", "1.csv")
    write("y;fee;died\n1,5;1.234;No\n", "2.csv")
    with pytest.raises(DataError, match=r"1\.csv has decimal points, and 2\.csv decimal commas"):
        understood("*.csv")


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_workbooks_numbers_are_not_read_as_its_text_is(decimal):
    book = openpyxl.Workbook()
    for row in [[None, None, "number", "text", "died"], [None, 0, 1.234, "1,5", "Yes"], [None, 1, 2.345, "2,5", "No"]]:
        book.active.append(row)
    book.save("data.xlsx")
    assert understood("data.xlsx", decimal=decimal).values == labelled(number=[1.234, 2.345], text=[1.5, 2.5])


@pytest.mark.parametrize("is_typed", [False, True])
def test_predict_and_exported_sql_match_another_case_alike(is_typed):
    levels = {"Male": "a", "Zoë": "b", "AA": "c", "Unknown": "d", "Female": "e"}
    training = {"x": [*levels] * 30, "y": [*levels.values()] * 30}
    tree = sqltree.fit(pa.table(training) if is_typed else write(training), "y", na="unknown")
    new = pa.table({"x": ["MALE", "mAle", "ZOË", "aa", "unknown", "Unknown", "other", None]})
    with duckdb.connect() as connection:
        connection.register("new", new)
        exported = connection.sql(tree.to_sql("new", "duckdb")).to_arrow_table()["node_id"].to_pylist()
        assert tree.predict("new", db=connection)["node_id"].to_pylist() == exported
    assert tree.predict(new)["node_id"].to_pylist() == exported
    meant = pa.table({"x": ["Male", "Male", "Zoë", "other", None, "Unknown", "other", None]})
    expected = tree.predict(meant)["node_id"].to_pylist()
    assert tree.predict(write(new.to_pydict() | {"n": range(8)}, "new.csv"))["node_id"].to_pylist() == expected
    assert (exported == expected) != is_typed
