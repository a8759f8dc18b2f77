"""The sums of many nodes, for each value or bin of each feature."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sqltree.arrays import Flags, Floats, Ints, changes


@dataclass(frozen=True)
class Histogram:
    """One entry for each value or bin that some row of a node has, sorted by node, then feature, then value.

    The entries of one feature in one node are a *run*. Missing values have no entry: their sums are the node's totals
    less those of the run.
    """

    node: Ints
    """The node's position in its level."""
    feature: Ints
    key: Ints
    """The value, as an integer that sorts like it: a level's position, a bin's upper edge, a double's bits."""
    is_bin: Flags
    """Whether the entry is a bin whose values can still be counted one by one."""
    sums: Ints
    """Its axes are the objective's terms and the entry."""

    def __len__(self) -> int:
        return len(self.key)

    @cached_property
    def starts(self) -> Ints:
        """The first entry of each run."""
        return np.flatnonzero(changes(self.node, self.feature))

    @cached_property
    def sizes(self) -> Ints:
        """The number of entries in each run."""
        return np.diff(self.starts, append=len(self))

    @cached_property
    def ends(self) -> Ints:
        """The last entry of each run."""
        return self.starts + self.sizes - 1

    @cached_property
    def run_of(self) -> Ints:
        """The run that each entry belongs to."""
        return np.repeat(np.arange(len(self.starts)), self.sizes)

    @cached_property
    def present(self) -> Ints:
        """The sums of each run: those of the node's rows that have a value."""
        return np.add.reduceat(self.sums, self.starts, axis=-1)

    @cached_property
    def cumulative(self) -> Ints:
        """The sums of each entry together with those before it in its run."""
        restarting = self.sums.copy()
        restarting[:, self.starts[1:]] -= self.present[:, :-1]
        return restarting.cumsum(axis=-1, out=restarting)

    def per_entry(self, per_run: Ints) -> Ints:
        """Each run's figures, repeated for each of its entries."""
        return per_run.repeat(self.sizes, axis=-1)

    def run(self, index: int | np.integer) -> slice:
        return slice(int(self.starts[index]), int(self.ends[index]) + 1)

    def take(self, entries: Flags | Ints | slice) -> "Histogram":
        if isinstance(entries, np.ndarray) and entries.dtype == bool:
            if entries.all():
                return self
            entries = np.flatnonzero(entries)
        sums = self.sums[:, entries] if isinstance(entries, slice) else self.sums.take(entries, axis=-1)
        return Histogram(self.node[entries], self.feature[entries], self.key[entries], self.is_bin[entries], sums)

    def pieces(self, most_sums: int) -> Iterator["Histogram"]:
        """The same entries in pieces of whole runs, each with about this many sums."""
        count = -(-self.sums.size // most_sums)
        if count <= 1:
            yield from [self] * count
            return
        wanted = np.arange(count) * len(self) // count
        # np.unique would import numpy.ma, which a plain fit otherwise does without.
        firsts = sorted(set(self.starts[np.searchsorted(self.starts, wanted, "right") - 1].tolist()))
        for first, stop in zip(firsts, [*firsts[1:], len(self)], strict=True):
            yield self.take(slice(first, stop))


def merged(histograms: Sequence[Histogram]) -> Histogram:
    """Histograms that share no entry, as one."""
    node, feature, key, is_bin, sums = (
        np.concatenate([getattr(histogram, name) for histogram in histograms], axis=-1)
        for name in ("node", "feature", "key", "is_bin", "sums")
    )
    return Histogram(node, feature, key, is_bin, sums).take(entry_order(node, feature, key))


def entry_order(node: Ints, feature: Ints, key: Ints) -> Ints:
    """The order that sorts entries as a histogram has them."""
    by_key = np.argsort(key)
    run = node * (feature.max(initial=0) + 1) + feature
    # numpy sorts narrow integers by radix, several times faster than wide ones.
    narrow = run.astype(np.min_scalar_type(run.max(initial=0)))
    return by_key[np.argsort(narrow[by_key], kind="stable")]


def float_keys(values: Floats) -> Ints:
    """Integers that sort as these doubles do."""
    # Adding 0.0 turns -0.0 into 0.0. The bits of negative doubles sort backwards until all but the sign are flipped.
    bits = (values + 0.0).view(np.int64)
    return bits ^ ((bits >> 63) & np.iinfo(np.int64).max)


def key_floats(keys: Ints) -> Floats:
    """The doubles that `float_keys` was given."""
    return (keys ^ ((keys >> 63) & np.iinfo(np.int64).max)).view(np.float64)
