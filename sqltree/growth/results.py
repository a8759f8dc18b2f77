"""Query results as numpy arrays."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def as_numpy(numbers: pa.ChunkedArray) -> NDArray[Any]:
    """A column without NULLs. Arrow's own `to_numpy` imports pandas, which takes longer than a small fit."""
    chunks = [np.from_dlpack(chunk) for chunk in numbers.chunks if len(chunk)]
    joined = np.concatenate(chunks) if chunks else np.zeros(0, dtype=np.int64)
    return joined if joined.dtype == np.float64 else joined.astype(np.float64 if joined.dtype.kind == "f" else np.int64)
