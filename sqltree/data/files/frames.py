"""Open an Arrow, pandas or Polars frame as a source."""

import math
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from sqltree.data.dataset import Source
from sqltree.data.files.arrow_levels import declared_categories, declared_order, is_ordered, with_bands_as_text
from sqltree.data.names import check_names
from sqltree.engines.duckdb import DuckDBEngine
from sqltree.errors import DataError, OptionError

_MOST_CELLS_IN_A_SMALL_FRAME = 200_000


def is_small_frame(frame: object) -> bool:
    """Whether it is known to be so small that more than one thread would gain nothing."""
    shape = getattr(frame, "shape", None)
    return isinstance(shape, tuple) and math.prod(shape) <= _MOST_CELLS_IN_A_SMALL_FRAME


def open_frame(engine: DuckDBEngine, frame: object, label: str = "the frame") -> Source:
    try:
        rows = _as_arrow(frame, label)
    except (pa.ArrowException, OverflowError) as error:
        cause = "; ".join(map(str, error.args))
        raise DataError(f"Cannot read {label}: {cause}. Give each column one type, such as with astype.") from None
    check_names(rows.column_names, label)
    if not rows.num_columns:
        raise DataError(f"There are no columns in {label}. Give one with a column for each variable.")
    names = [name or f"column_{index}" for index, name in enumerate(rows.column_names, 1)]
    labels = frozenset(names[:1] if not rows.column_names[0] else ()) | {"Unnamed: 0"} & {*names}
    # DuckDB cannot read half-precision floats.
    columns = [values.cast(pa.float32()) if values.type == pa.float16() else values for values in rows.columns]
    columns = [with_bands_as_text(values) for values in columns]
    types = rows.schema.types
    engine.returns_durations = any(map(pa.types.is_duration, types)) and not any(map(pa.types.is_interval, types))
    engine.case_aliases.add(names)
    relation = engine.register(pa.Table.from_arrays(columns, engine.case_aliases.aliases(names)))
    factors = frozenset(name for name, values in zip(names, columns, strict=True) if _is_factor(values.type))
    orders = {
        name: order
        for name, values in zip(names, columns, strict=True)
        if is_ordered(values.type) and (order := declared_order(name, values.chunks))
    }
    categories = {
        name: (levels, is_ordered(values.type))
        for name, values in zip(names, columns, strict=True)
        if (levels := declared_categories(values))
    }
    return Source(
        engine,
        relation,
        engine.columns(relation),
        label,
        row_labels=labels,
        factors=factors,
        orders=orders,
        categories=categories,
        is_in_memory=True,
    )


def _is_factor(kind: pa.DataType) -> bool:
    """Whether the type is an unordered category of numbers. An ordered one is better split as numbers."""
    return bool(pa.types.is_dictionary(kind) and not kind.ordered and pa.types.is_primitive(kind.value_type))


def _is_column(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _as_arrow(frame: Any, label: str) -> pa.Table:
    if type(frame).__name__ == "LazyFrame":
        frame = frame.collect()
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        check_names([str(name) for name in frame.columns], label)
        has_named_index = all(name is not None and name not in frame.columns for name in frame.index.names)
        named = frame if all(type(name) is str for name in frame.columns) else frame.rename(columns=str)
        return pa.Table.from_pandas(named, preserve_index=has_named_index)
    if isinstance(frame, dict) and not any(map(_is_column, frame.values())):
        # As pandas reads them, so that its NA and NaT are missing.
        return pa.table({str(name): pa.array([value], from_pandas=True) for name, value in frame.items()})
    if (hasattr(frame, "__arrow_c_stream__") and type(frame).__name__ != "Series") or isinstance(frame, dict):
        return pa.table(frame)
    if hasattr(frame, "scanner"):
        return frame.to_table()
    raise OptionError(f"A {type(frame).__name__} cannot be a source. Give a path, or an Arrow, pandas or Polars frame.")
