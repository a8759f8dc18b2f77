"""Every feature's best splits in every node of a histogram."""

from collections.abc import Iterator

import numpy as np

from sqltree.splitting.candidates import Candidates, PresentAgainstMissing
from sqltree.splitting.categories import category_candidates
from sqltree.splitting.cuts import cut_candidates
from sqltree.splitting.histogram import Histogram
from sqltree.splitting.search import Search

_SUMS_AT_ONCE = 2**17
"""Arrays of this size stay in the processor's cache."""


def best_candidates(search: Search, histogram: Histogram) -> Iterator[Candidates]:
    """For each run, the best split of each shape: its ranking then weighs the shapes against each other."""
    is_ordered = search.features.is_ordered
    for piece in histogram.pieces(_SUMS_AT_ONCE):
        if len(ordered := piece.take(is_ordered[piece.feature])):
            yield from cut_candidates(search, ordered)
    for piece in histogram.take(~is_ordered[histogram.feature]).pieces(_SUMS_AT_ONCE):
        yield from category_candidates(search, piece)
    if len(histogram):
        yield presence_candidates(search, histogram)


def presence_candidates(search: Search, histogram: Histogram) -> Candidates:
    node, present = histogram.node[histogram.starts], histogram.present
    remainder = search.remainder(present, node, histogram.feature[histogram.starts])
    has_other_branch = search.objective.rows(remainder.own).any(axis=0)
    runs = np.flatnonzero(has_other_branch & search.large_enough(present + remainder.joining))
    return Candidates(
        node=node[runs],
        feature=histogram.feature[histogram.starts[runs]],
        branches=present[:, np.newaxis, runs],
        search_cost=np.zeros(len(runs)),
        division=lambda _: PresentAgainstMissing(),
    )
