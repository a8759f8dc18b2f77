"""Array types, and the few array idioms that the searches share."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]

TINY = np.finfo(np.float64).tiny
TIE = 1e-12
"""Losses per row that are closer than this are equal: the rest is rounding."""


def as_numpy(numbers: pa.ChunkedArray) -> NDArray[Any]:
    """A column without NULLs. Arrow's own `to_numpy` imports pandas, which takes longer than a small fit."""
    chunks = [np.from_dlpack(chunk) for chunk in numbers.chunks if len(chunk)]
    joined = np.concatenate(chunks) if chunks else np.zeros(0, dtype=np.int64)
    return joined if joined.dtype == np.float64 else joined.astype(np.float64 if joined.dtype.kind == "f" else np.int64)


def as_arrow(numbers: NDArray[Any]) -> pa.Array:
    """The numbers as a column without NULLs. `pyarrow.array` imports pandas too."""
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(numbers)])


def changes(*keys: Ints) -> Flags:
    """True at the first entry, and wherever any key differs from the entry before."""
    changed = np.zeros(len(keys[0]), dtype=bool)
    changed[:1] = True
    for key in keys:
        changed[1:] |= key[1:] != key[:-1]
    return changed


def first_lowest(losses: Floats) -> Ints:
    """Along the last axis, the first position that ties with the lowest."""
    lowest: Ints = np.argmax(losses <= losses.min(axis=-1, keepdims=True) + TIE, axis=-1)
    return lowest


def first_lowest_of_runs(losses: Floats, starts: Ints, sizes: Ints) -> Ints:
    """The same for each run of entries, leaving out the runs with no finite loss."""
    lowest = np.minimum.reduceat(losses, starts)
    is_finite = np.isfinite(lowest)
    tied = np.flatnonzero(losses <= np.where(is_finite, lowest + TIE, -np.inf).repeat(sizes))
    return tied[np.searchsorted(tied, starts[is_finite])]


def xlogx(amount: Floats) -> Floats:
    """x times its logarithm, which is 0 at 0."""
    product: Floats = amount * np.log(np.maximum(amount, TINY))
    return product
