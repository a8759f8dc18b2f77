"""A few codes for each feature, so that pairs of features can be counted: quartiles, or the commonest levels."""

import numpy as np
from sqlglot import exp

from sqltree.counting.decoding import threshold_of
from sqltree.counting.encoded_table import EncodedTable
from sqltree.splitting.candidates import Cut
from sqltree.splitting.histogram import Histogram
from sqltree.sql.expressions import Expr, apply, case, is_null, literal

MOST_LEVELS = 7
"""A category's other levels share one code."""
CODE_COUNT = MOST_LEVELS + 2
"""Missing rows and special codes have code 0."""
_QUARTILES = np.array([0.25, 0.5, 0.75])


class CoarseCodes:
    """Is shown the root's histogram, a piece at a time, and keeps only the entries that bound the codes."""

    def __init__(self, table: EncodedTable) -> None:
        self._table = table
        self._is_ordered = np.array([encoding.kind.is_ordered for encoding in table.encodings], dtype=bool)
        self._runs: dict[int, tuple[Histogram, slice]] = {}

    def add(self, histogram: Histogram) -> None:
        if not len(histogram):
            return
        rows = self._table.aggregation.objective.rows
        run_rows = rows(histogram.present)
        ranks = (run_rows.cumsum() - run_rows)[:, np.newaxis] + np.multiply.outer(run_rows, _QUARTILES)
        quartiles = np.searchsorted(rows(histogram.sums).cumsum(), ranks)
        # A cut after the greatest value would divide nothing, so it moves to just before it.
        quartiles = np.minimum(quartiles, histogram.ends[:, np.newaxis] - 1)[histogram.sizes > 1]
        is_kept = ~self._is_ordered[histogram.feature]
        is_kept[quartiles] = True
        piece = histogram.take(np.flatnonzero(is_kept))
        self._runs |= {
            feature: (piece, piece.run(at)) for at, feature in enumerate(piece.feature[piece.starts].tolist())
        }

    def code(self, feature: int, value: Expr) -> Expr:
        """A row's code, from the feature's value as the encoded table has it."""
        tests = [is_null(value), *self._tests(feature, value)]
        return case(((test, literal(code)) for code, test in enumerate(tests)), literal(len(tests)))

    def _tests(self, feature: int, value: Expr) -> list[Expr]:
        """The test for each code but the last, which takes all other values. The first test that holds counts."""
        if feature not in self._runs:
            return []
        piece, run = self._runs[feature]
        encoding = self._table.encodings[feature]
        if not encoding.kind.is_ordered:
            commonest = np.argsort(-self._table.aggregation.objective.rows(piece.sums[:, run]), kind="stable")
            keys = piece.key[run][commonest[:MOST_LEVELS]].tolist()
            return [apply(exp.EQ, value, encoding.levels[key] if encoding.keeps_values else key) for key in keys]
        entries = zip(piece.key[run].tolist(), piece.is_bin[run].tolist(), strict=True)
        thresholds = (threshold_of(encoding, Cut(key, key, is_bin, True)) for key, is_bin in entries)
        return [apply(exp.LTE, value, encoding.stored_threshold(own)) for own in thresholds]
