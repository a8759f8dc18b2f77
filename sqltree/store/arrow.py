"""Arrow tables from Python rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from sqltree.sql.expressions import Type
from sqltree.store.layout import FLAG, REAL, TEXT, TIME, WHOLE

_NUMPY_TYPES = {WHOLE: "int64", REAL: "float64", TIME: "datetime64[us]"}


def arrow_table(rows: Sequence[Mapping[str, Any]], columns: Mapping[str, Type]) -> pa.Table:
    """Built from buffers: given a list, pyarrow imports pandas, which takes longer than a whole small fit."""
    arrays = [_array([row[key] for row in rows], kind) for key, kind in columns.items()]
    return pa.Table.from_arrays(arrays, names=list(columns))


def _array(values: list[Any], kind: Type) -> pa.Array:
    buffers: list[Any] = [_bits([value is not None for value in values])]
    if kind is TEXT:
        encoded = [(value or "").encode(errors="backslashreplace") for value in values]
        buffers += [np.cumsum([0, *map(len, encoded)], dtype=np.int32), b"".join(encoded)]
        arrow_type = pa.string()
    elif kind is FLAG:
        buffers.append(_bits([bool(value) for value in values]))
        arrow_type = pa.bool_()
    else:
        numbers = np.array([0 if value is None else value for value in values], dtype=_NUMPY_TYPES[kind])
        buffers.append(numbers.tobytes())
        arrow_type = pa.from_numpy_dtype(numbers.dtype)
    return pa.Array.from_buffers(arrow_type, len(values), [pa.py_buffer(buffer) for buffer in buffers])


def _bits(flags: list[bool]) -> bytes:
    return np.packbits(np.array(flags, dtype=bool), bitorder="little").tobytes()
