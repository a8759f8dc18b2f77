"""Whatever a CSV writer writes comes back, under any delimiter, encoding and quoting."""

import csv
import random

import pytest

from tests.data.reading import csv_text, rows_of, understood, write

PIECES = [*"ab,;|\t\"'#%\\$[]*?{}é€ =", "\n", "\r\n", "--", "${x}", "<b>"]
NUMBERS = [0.0, -1.5, 1e-300, 5e-324, 1.7976931348623157e308, 0.1 + 0.2, 1e15, 123456.789, None]
INTEGERS = [0, -1, 2**53 + 1, -(2**62), 2**63 - 1, None]


@pytest.mark.parametrize("seed", range(12))
def test_odd_names_levels_and_numbers(seed):
    chance = random.Random(seed)

    def text(number):
        return f"t{number}{''.join(chance.choices(PIECES, k=4))}z"

    levels = [*map(text, range(4)), None]
    columns = {
        text(0): chance.sample(levels * 2, 10),
        text(1): chance.sample([*NUMBERS, 2.5], 10),
        text(2): chance.sample([*INTEGERS, 1, 2, 3, 4], 10),
        "died": ["Yes", "No"] * 5,
    }
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    content = csv_text(columns, delimiter=chance.choice(",;|\t"), quoting=quoting, lineterminator="\r\n")
    path = write(content.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    assert rows_of(path) == understood(path).values == columns
