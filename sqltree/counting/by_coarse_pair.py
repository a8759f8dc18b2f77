"""Sums for pairs of features in some of a level's nodes."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import combinations

import numpy as np
import pyarrow as pa
from sqlglot import exp

from sqltree.arrays import Ints, as_numpy
from sqltree.counting.by_feature import HistogramCounter, histogram_keys
from sqltree.counting.coarse_codes import CODE_COUNT, CoarseCodes
from sqltree.counting.encoded_table import EncodedTable
from sqltree.counting.encoding import Coding
from sqltree.counting.row_slots import SLOT
from sqltree.splitting.histogram import Histogram
from sqltree.sql.expressions import Expr, Type, apply, cast, column, fenced, one_of, select
from sqltree.sql.grouping import ITEM, VALUE, Grouping

_BLOCK = 2
"""Features are grouped by in blocks of this many. Two blocks then give four pairs for the work of one."""
_DIGITS = np.indices((CODE_COUNT,) * 2 * _BLOCK).reshape(2 * _BLOCK, -1)[::-1]
"""The codes in each number that two blocks make, from the lowest digit."""
_PLACES = list(combinations(range(2 * _BLOCK), 2))
_PAIRS_OF_CODES = [_DIGITS[first] * CODE_COUNT + _DIGITS[second] for first, second in _PLACES]
_PARTNER = "partner"


def groupings_needed(feature_count: int) -> int:
    """How many times each row is counted, for all pairs of so many features."""
    return max(1, math.comb(math.ceil(feature_count / _BLOCK), 2))


class PairCounter:
    def __init__(self, table: EncodedTable, counter: HistogramCounter, codes: CoarseCodes) -> None:
        self._table, self._counter, self._codes = table, counter, codes

    def pair_sums(self, slots: Sequence[int], features: Sequence[int]) -> tuple[list[tuple[int, int]], Ints]:
        """All pairs of the features, and their sums by term, pair of coarse codes, node and pair. One statement."""
        blocks = [features[start : start + _BLOCK] for start in range(0, len(features), _BLOCK)]
        of_blocks: list[tuple[int, ...]] = list(combinations(range(len(blocks)), 2)) or [(0,)]
        groupings = [[feature for at in own for feature in blocks[at]] for own in of_blocks]
        codes = {
            f"block{at}": cast(_as_digits(list(map(self._code, block)), CODE_COUNT), Type.INT)
            for at, block in enumerate(blocks)
        }
        values = [_as_digits([column(f"block{at}") for at in own], CODE_COUNT**_BLOCK) for own in of_blocks]
        result = self._count(slots, self._values(features), codes, values)

        pairs = list(combinations(features, 2))
        uncounted = {pair: index for index, pair in enumerate(pairs)}
        # One more pair collects what is counted twice.
        spare = len(pairs)
        pair_at = np.full((len(_PLACES), len(groupings)), spare)
        for grouping, own in enumerate(groupings):
            for place, (first, second) in enumerate(_PLACES):
                if second < len(own):
                    pair_at[place, grouping] = uncounted.pop((own[first], own[second]), spare)

        aggregation, shape = self._table.aggregation, (CODE_COUNT**2, len(slots), spare + 1)
        value, item = as_numpy(result[VALUE]), as_numpy(result[ITEM])
        node_start = np.searchsorted(slots, as_numpy(result[SLOT])) * shape[2]
        cells = (
            (codes * shape[1] * shape[2]).take(value) + node_start + pair.take(item)
            for codes, pair in zip(_PAIRS_OF_CODES, pair_at, strict=True)
        )
        return pairs, aggregation.sums_in_each(result, cells, math.prod(shape)).reshape(-1, *shape)[..., :spare]

    def by_partner(self, slot: int, feature: int, partner: int) -> tuple[Histogram, Ints]:
        """A feature's histogram in one node, and the same sums by term, the partner's coarse code and entry."""
        table, encoding = self._table, self._table.encodings[feature]
        stored = {"own": table.code(feature), **self._values([partner])}
        columns = {"own": column("own"), _PARTNER: self._code(partner)}
        result = self._count([slot], stored, columns, [column("own")], keys=[_PARTNER])
        if encoding.has_code_column:
            keys = encoding.code_keys[as_numpy(result[VALUE])]
        else:
            keys = histogram_keys([encoding], as_numpy(result[ITEM]), result[VALUE])
        keys, entry = np.unique(keys, return_inverse=True)
        cell = as_numpy(result[_PARTNER]).astype(np.int64) * len(keys) + entry
        sums = table.aggregation.sums(result, cell, CODE_COUNT * len(keys))
        sums = sums.reshape(len(sums), CODE_COUNT, len(keys))
        is_bin = np.full(len(keys), encoding.coding is Coding.REFINABLE_BINS)
        return Histogram(np.full(len(keys), slot), np.full(len(keys), feature), keys, is_bin, sums.sum(axis=1)), sums

    def _values(self, features: Sequence[int]) -> dict[str, Expr]:
        """Each gets a name, since a code tests it several times and a packed value is slow to plan."""
        return {f"feature{at}": self._table.value(at) for at in features}

    def _code(self, feature: int) -> Expr:
        return self._codes.code(feature, column(f"feature{feature}"))

    def _count(
        self,
        slots: Sequence[int],
        stored: Mapping[str, Expr],
        columns: Mapping[str, Expr],
        values: Sequence[Expr],
        keys: Sequence[str] = (),
    ) -> pa.Table:
        """`stored` reads the table, `columns` read those, and `values` and `keys` read the columns."""
        table, aggregation = self._table, self._table.aggregation
        read = dict.fromkeys(own.name for value in stored.values() for own in value.find_all(exp.Column))
        rows = self._counter.rows(range(slots[0], slots[-1] + 1), list(read))
        passed = {name: column(name) for name in (SLOT, *aggregation.columns)}
        in_slots = select({**passed, **stored}, rows, where=one_of(column(SLOT), slots))
        source = fenced(select({**passed, **columns}, in_slots))
        node_rows = int(aggregation.objective.rows(self._counter.level.totals)[slots].sum())
        grouping = Grouping(
            source,
            values,
            keys=[SLOT, *keys, *aggregation.keys],
            measures=aggregation.measures,
            carried=aggregation.summed_columns,
            source_rows=min(node_rows, table.dataset.stored_rows),
        )
        return table.engine.count_each(grouping)


def _as_digits(codes: Sequence[Expr], base: int) -> Expr:
    """One number, of which the first code is the lowest digit."""
    return reduce(lambda higher, code: apply(exp.Add, apply(exp.Mul, higher, base), code), reversed(codes))
