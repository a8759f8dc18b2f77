"""What the root's histogram tells about each feature, besides where to split."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from sqltree.arrays import Ints
from sqltree.counting.encoded_table import EncodedTable
from sqltree.features.feature import Feature, Kind
from sqltree.features.sentinels import END_CELLS, FEWEST_ROWS, sentinel_note
from sqltree.growth.distribution_survey import DistributionSurvey
from sqltree.model.distribution import TrainingDistribution
from sqltree.splitting.histogram import Histogram
from sqltree.splitting.search import SpecialSums

_NUMBERS = (Kind.NUMBER, Kind.INTEGER)


class RootSurvey:
    """Is shown the root's histogram, a piece at a time."""

    def __init__(self, table: EncodedTable, rows: int) -> None:
        self._table = table
        self._missing: Ints = np.full(len(table.encodings), rows)
        self._values = np.zeros(len(table.encodings), dtype=np.int64)
        self._code_rows: Ints = np.zeros((len(table.encodings), 0), dtype=np.int64)
        self._ends: dict[int, Histogram] = {}
        self._spread = DistributionSurvey(table, rows)
        self.flags: set[str] = set()
        """The numeric features whose only values are 0 and 1."""
        self.other_notes: list[str] = []
        """What the search itself has to tell the user."""

    def add(self, histogram: Histogram) -> None:
        objective, features = self._table.aggregation.objective, histogram.feature[histogram.starts]
        self._missing[features] -= objective.rows(histogram.present)
        self._values[features] = histogram.sizes
        self._spread.add(histogram)
        for run in np.flatnonzero(histogram.sizes == 2):
            encoding, keys = self._table.encodings[features[run]], histogram.key[histogram.starts[run] :][:2]
            if encoding.kind in _NUMBERS and not encoding.has_bins and encoding.numbers(keys) == [0, 1]:
                self.flags.add(encoding.feature.name)
        end_rows = objective.rows(histogram.sums[:, [histogram.starts, histogram.ends]]).max(axis=0)
        for run in np.flatnonzero(end_rows >= FEWEST_ROWS):
            self._ends[int(features[run])] = histogram.take(histogram.starts[run] + _end_cells(histogram.sizes[run]))

    def add_special(self, special: SpecialSums) -> None:
        self._code_rows = self._table.aggregation.objective.rows(special.sums)[:, 0, special.columns].T
        self._missing -= self._code_rows.sum(axis=1)

    def unused_code_notes(self) -> Iterator[str]:
        """A sentence for each special code that no row holds, as it may be mistyped."""
        for encoding, rows in zip(self._table.encodings, self._code_rows, strict=True):
            for code, count in zip(encoding.feature.special_codes, rows, strict=False):
                if not count:
                    yield f"No row of {encoding.feature.name!r} has the special code {code}."

    @property
    def missing_rows(self) -> dict[str, int]:
        """For each feature, in the dataset's order, the rows that have no value."""
        table = self._table
        return {own.name: int(self._missing[table.positions[own.name]]) for own in table.dataset.features}

    def distributions(self, features: Iterable[Feature]) -> dict[str, TrainingDistribution]:
        found = {}
        for feature in features:
            position = self._table.positions[feature.name]
            code_rows = self._code_rows[position, : len(feature.special_codes)].tolist()
            found[feature.name] = self._spread.distribution(position, code_rows)
        return found

    @cached_property
    def feature_charge(self) -> float:
        """For having searched all the features that could be split at all. Read it once the root is surveyed."""
        has_others = (self._missing > 0) | self._code_rows.any(axis=1)
        return math.log(max(int(np.count_nonzero((self._values > 1) | ((self._values > 0) & has_others))), 1))

    def sentinel_notes(self) -> Iterator[str]:
        """A sentence for each numeric feature that has a value like -999 far from its others."""
        are_all_rows = self._table.where is None
        for position, encoding in enumerate(self._table.encodings):
            if encoding.kind not in _NUMBERS:
                continue
            name, cells, text = encoding.feature.name, encoding.distribution, None
            if cells is not None:
                ends = _end_cells(len(cells.rows))
                lows, highs = ([values[cell] for cell in ends] for values in (cells.low, cells.high))
                text = sentinel_note(name, lows, highs, cells.rows[ends].tolist(), are_all_rows)
            elif position in self._ends and not encoding.has_bins:
                values, rows = encoding.numbers(self._ends[position].key), self._ends[position].sums
                counts = self._table.aggregation.objective.rows(rows).tolist()
                text = sentinel_note(name, values, values, counts, are_all_rows)
            if text:
                yield text


def _end_cells(count: int) -> Ints:
    """The positions of the first few and the last few of so many cells."""
    return np.delete(np.arange(count), slice(END_CELLS, -END_CELLS))
