import csv
import io
import json
import math
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest

import sqltree
from sqltree.report.tabular import render_rows, render_table


def test_a_table_aligns_numbers_right_and_wide_characters_by_their_cells():
    table = pa.table({"city": ["東京", "Rome", None], "n": [5, 1234, None], "risk": [0.123456789, 12345678.9, 1.0]})
    assert render_table(table).split("\n") == [
        "city     n      risk",
        "----  ----  --------",
        "東京     5  0.123457",
        "Rome  1234  12345679",
        "                   1",
    ]


@pytest.mark.parametrize("format", ["table", "csv", "json"])
def test_no_format_lets_text_steer_a_terminal(format):
    text = render_rows(["a\x1b[2J"], [["\x1b]0;title\x07\x9b\u202e"]], format)
    assert text.isascii() and all(line.isprintable() for line in text.split("\n"))


def test_csv_keeps_text_as_text_and_numbers_as_numbers():
    row = ["=1+1", " @SUM(A1)", "-x <= 3", "+cmd", "-5", -0.1 - 0.2, 'say "a,\nb"', None, True]
    header, found = csv.reader(io.StringIO(render_rows(["=a", *"bcdefghi"], [row], "csv")))
    assert header[0] == "'=a"
    assert found == [
        "'=1+1",
        "' @SUM(A1)",
        "'-x <= 3",
        "'+cmd",
        "-5",
        "-0.30000000000000004",
        'say "a,\nb"',
        "",
        "true",
    ]


def test_json_is_strict_and_loses_no_column():
    row = [math.nan, -math.inf, Decimal(2**70), date(2024, 2, 29)]
    assert json.loads(render_rows(["a", "a", "b", "c"], [row], "json")) == [
        {"a": None, "a_": "-Infinity", "b": 2**70, "c": "2024-02-29"}
    ]


def test_an_unknown_format_is_named():
    with pytest.raises(sqltree.OptionError, match=r"'jsn'.*'json'"):
        render_rows(["a"], [], "jsn")
