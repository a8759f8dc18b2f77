import json

import pyarrow as pa

import sqltree
from tests.data.reading import CLEAN, labelled, write


def test_the_table(run):
    output = run("describe", write(CLEAN), "--target", "died", "--exclude", "visit").stdout
    assert [" ".join(line.split()) for line in output.splitlines() if "---" not in line] == [
        "data.csv: 6 rows, 5 columns",
        "",
        "column kind missing values use",
        "age integer 16.7% 35 to 77 feature",
        "income number 16.7% 0.5 to 15000 feature",
        "city category 16.7% 4 levels: O'Hare #2, São Paulo, Zürich, a, b; c feature",
        "visit date 16.7% 2019-07-04 to 2021-12-01 not used: in --exclude",
        "died category 0.0% 2 levels: No, Yes target",
    ]


def test_json(run):
    described = json.loads(run("describe", write(CLEAN), "--format", "json", "--where", "age > 50").stdout)
    columns = {column["name"]: column for column in described["columns"]}
    assert described["rows"] == 3
    assert (columns["age"]["min"], columns["age"]["max"], columns["visit"]["missing"]) == (52, 77, 1)
    assert columns["died"]["levels"] == {"No": 1, "Yes": 2}


def test_what_would_stop_a_fit_is_shown_for_every_column():
    write({"dose": [1, 2, "<5"], "day": ["01/02/2020"] * 3, "none": [""] * 3, "died": ["Yes"] * 3})
    columns = sqltree.describe("data.csv", "died").columns
    assert "'<5'" in columns["dose"]["problem"]
    assert "--date-format" in columns["day"]["problem"]
    assert "one class" in columns["died"]["problem"]
    assert (columns["none"]["use"], columns["none"]["missing_share"]) == ("not used: empty", 1)


def test_no_rows_and_odd_types():
    assert "0 rows, 2 columns" in str(sqltree.describe(write("x,died\n")))
    assert sqltree.describe(pa.table({"x": [[1], None]})).columns["x"]["kind"] == "other"


def test_names_and_levels_cannot_steer_the_terminal():
    text = str(sqltree.describe(write(labelled(**{"\x1b[31mred": ["a\x1b[2J", "A\x1b[2J"]}))))
    assert "\x1b" not in text
    assert r"\x1b[31mred" in text
