"""Bin edges from a column's fine distribution: near its quantiles, and round."""

import math
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np

from sqltree.arrays import Flags, Floats, Ints
from sqltree.features.feature import Kind
from sqltree.features.short_numbers import Number, between, roundest

_MOST_DECIMALS = 4
_WIDEST_SPAN = 128
"""In widths of its narrowest cell, so that dividing the span into 256 parts or more divides every cell."""


@dataclass(frozen=True)
class Distribution:
    """Rising cells that do not overlap, each with its rows and its least and greatest value."""

    rows: Ints
    low: Sequence[Number]
    high: Sequence[Number]

    @cached_property
    def is_single(self) -> Flags:
        return np.array([low == high for low, high in zip(self.low, self.high, strict=True)], dtype=bool)

    def is_heavy(self, bins: int) -> Flags:
        """Values so common that each gets a bin to itself, which leaves the other bins to the other rows."""
        return self.is_single & (self.rows >= 2 * int(self.rows.sum()) / bins)

    def too_coarse(self, bins: int, most_values: int) -> Flags:
        """The cells to look into: to learn whether the column has few values, or because they span several bins."""
        if len(self.rows) <= most_values:
            return ~self.is_single
        return ~self.is_single & (self.rows > 2 * int(self.rows[~self.is_heavy(bins)].sum()) / bins)

    def spans(self, chosen: Flags) -> list[range]:
        """Runs of cells that cover the chosen ones. Near ones share a run, which a query tests for just once."""
        spans: list[range] = []
        narrowest: Number = 0
        for cell in np.flatnonzero(chosen).tolist():
            width = self.high[cell] - self.low[cell]
            if spans and self.high[cell] - self.low[spans[-1][0]] < min(_WIDEST_SPAN * min(narrowest, width), 2**62):
                spans[-1], narrowest = range(spans[-1][0], cell + 1), min(narrowest, width)
            else:
                spans.append(range(cell, cell + 1))
                narrowest = width
        return spans


def quantile_edges(distribution: Distribution, kind: Kind, bins: int, is_read_by_hand: bool = False) -> list[Number]:
    """At most `bins - 1` rising edges, each within half a bin of its quantile.

    Edges that are read by hand stay round, even where one lies on a value.
    """
    heavy, last = distribution.is_heavy(bins), len(distribution.rows) - 1
    beside_heavy = np.flatnonzero(heavy[:-1] | heavy[1:])[: bins - 1]
    windows = [(distribution.high[cell], distribution.low[cell + 1], distribution.high[cell]) for cell in beside_heavy]
    light = np.where(heavy, 0, distribution.rows)
    rows, ends, light_bins = light.tolist(), light.cumsum().tolist(), bins - len(windows)

    def quantile(position: float) -> tuple[int, Number]:
        rank = ends[-1] * position / light_bins
        cell = bisect_left(ends, rank)
        low, high = distribution.low[cell], distribution.high[cell]
        if low == high:
            return cell, low
        offset = (high - low) * (1 - (ends[cell] - rank) / rows[cell])
        return cell, min(low + (offset if kind is Kind.NUMBER else int(offset)), high)

    for position in range(1, light_bins if ends[-1] else 0):
        (_, low), (_, near), (cell, high) = (quantile(position + shift) for shift in (-0.5, 0, 0.5))
        if (high == distribution.high[cell] or high == low) and cell < last:
            high = distribution.low[cell + 1]
        if low < high:
            windows.append((low, high, near))
    edges = {roundest(kind, low, high, near) for low, high, near in windows}
    return sorted(edges) if is_read_by_hand else _between_values(distribution, kind, edges)


def _between_values(distribution: Distribution, kind: Kind, edges: Collection[Number]) -> list[Number]:
    """Each edge moved off any value that it lies on, where the least rounding would change a row's branch.

    In a column written to one decimal, 27.1 becomes 27.15. Dates and times are exact, so their edges stay.
    """
    if kind not in (Kind.NUMBER, Kind.INTEGER):
        return sorted(edges)
    # Repeats do no harm here, and np.unique would import numpy.ma.
    seen = np.sort(np.array([distribution.low, distribution.high], dtype=np.float64), axis=None)
    decimals = _decimals(seen[np.isfinite(seen)])
    moved: set[Number] = set()
    for edge in edges:
        above = int(np.searchsorted(seen, edge, "right"))
        if decimals is not None and abs(edge) < 10 ** (14 - decimals):
            steps = math.floor(Decimal(repr(edge)).scaleb(decimals))
            moved.add(float(Decimal(10 * steps + 5).scaleb(-decimals - 1)))
        elif kind is Kind.NUMBER and 0 < above < len(seen) and seen[above - 1] == edge:
            moved.add(between(kind, edge, seen.item(above)))
        else:
            moved.add(edge)
    return sorted(moved)


def _decimals(values: Floats) -> int | None:
    """The fewest decimals in which all these values can be written, if that is few."""
    with np.errstate(over="ignore"):
        return next((count for count in range(_MOST_DECIMALS + 1) if (values.round(count) == values).all()), None)
