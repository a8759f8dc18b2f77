"""Fine histograms of ordered columns, from which bin edges are chosen.

They count every row, so they do not depend on row order, threads or engine. The first scan has cells of equal width
in the logarithm, which suits any scale and any tail. Later scans divide only the cells that are still too coarse.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from sqlglot import exp

from sqltree.data.dataset import Dataset
from sqltree.growth.axes import on_axis
from sqltree.growth.results import as_numpy
from sqltree.model.features import Feature, Kind
from sqltree.splitting.arrays import Flags
from sqltree.splitting.edges import Histogram
from sqltree.sql.expressions import (
    Expr,
    Type,
    all_of,
    apply,
    case,
    cast,
    column,
    count_rows,
    literal,
    not_null,
    select,
    whole_sum,
)
from sqltree.sql.grouping import ITEM, ROWS, VALUE, Grouping

MOST_SCANS = 6
_CELLS_PER_E_FOLD = 128.0
_CELLS_PER_ZOOM = 4_096


def histograms(dataset: Dataset, wanted: Mapping[Feature, tuple[int, int]]) -> dict[Feature, Histogram]:
    """`wanted` gives each feature's number of bins, and the most values that it may have and still not be binned."""
    found: dict[Feature, Histogram] = {}
    pending: dict[Feature, Flags | None] = dict.fromkeys(wanted)
    for _ in range(MOST_SCANS):
        for is_float in (True, False):
            alike = {feature: cells for feature, cells in pending.items() if (feature.kind is Kind.NUMBER) == is_float}
            for feature, finer in _scan(dataset, alike, found):
                opened = alike[feature]
                found[feature] = finer if opened is None else _replaced(found[feature], opened, finer)
        coarse = {feature: found[feature].too_coarse(*wanted[feature]) for feature in pending}
        pending = {feature: cells for feature, cells in coarse.items() if cells.any()}
    return found


def _scan(
    dataset: Dataset, pending: Mapping[Feature, Flags | None], found: Mapping[Feature, Histogram]
) -> Iterator[tuple[Feature, Histogram]]:
    if not pending:
        return
    names = {feature: f"v{index}" for index, feature in enumerate(pending)}
    columns = {name: on_axis(feature.kind, dataset.values[feature.name]) for feature, name in names.items()}
    values, cells = [], []
    for feature, opened in pending.items():
        value = column(names[feature])
        cell = _log_cell(value) if opened is None else _linear_cell(value, found[feature], opened)
        cells.append(cell)
        values.append(value if opened is None else case([(not_null(cell), value)]))
    measures = {ROWS: count_rows(), "low": exp.Min(this=column(VALUE)), "high": exp.Max(this=column(VALUE))}
    carried = {} if dataset.frequency is None else {"frequency": dataset.frequency}
    if carried:
        measures[ROWS] = whole_sum(column("frequency"))
    source = select(columns | carried, dataset.relation)
    result = dataset.engine.count_each(
        Grouping(source, values, measures=measures, carried=list(carried), cells=cells, source_rows=dataset.stored_rows)
    )
    item, rows, low, high = (as_numpy(result[name]) for name in (ITEM, *measures))
    order = np.lexsort((low, item))
    bounds = np.searchsorted(item[order], np.arange(len(pending) + 1))
    for feature, start, stop in zip(pending, bounds, bounds[1:], strict=False):
        own = order[start:stop]
        yield feature, Histogram(rows[own].astype(np.int64), low[own].tolist(), high[own].tolist())


def _log_cell(value: Expr) -> Expr:
    number = cast(value, Type.DOUBLE)
    logarithm = exp.Ln(this=apply(exp.Add, exp.Abs(this=number), 1e-300))
    # The offset makes it positive, and its fraction keeps round numbers off the borders, where engines' LN may differ.
    cell = exp.Floor(this=apply(exp.Add, apply(exp.Mul, logarithm, _CELLS_PER_E_FOLD), 100_000.37))
    return apply(exp.Mul, cast(cell, Type.DOUBLE), exp.Sign(this=number))


def _linear_cell(value: Expr, histogram: Histogram, opened: Flags) -> Expr:
    """NULL outside the opened cells."""
    cells: Sequence[int] = np.flatnonzero(opened).tolist()
    parts = max(256, _CELLS_PER_ZOOM // len(cells))
    whens = []
    for order, cell in enumerate(cells):
        low, high = histogram.low[cell], histogram.high[cell]
        offset = cast(apply(exp.Sub, value, low), Type.DOUBLE)
        share = exp.Div(this=offset, expression=literal(float(high - low)), typed=True)
        part = apply(exp.Add, exp.Floor(this=apply(exp.Mul, share, float(parts))), order * (parts + 1))
        whens.append((all_of([apply(exp.GTE, value, low), apply(exp.LTE, value, high)]), cast(part, Type.DOUBLE)))
    return case(whens)


def _replaced(histogram: Histogram, opened: Flags, finer: Histogram) -> Histogram:
    kept = [
        (histogram.low[cell], histogram.high[cell], histogram.rows[cell]) for cell in np.flatnonzero(~opened).tolist()
    ]
    low, high, rows = zip(*sorted([*kept, *zip(finer.low, finer.high, finer.rows, strict=True)]), strict=True)
    return Histogram(np.array(rows), low, high)
