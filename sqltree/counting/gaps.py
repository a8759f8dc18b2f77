"""Each feature's missing rows, counted one column at a time."""

from sqlglot import exp

from sqltree.counting.single_precision import as_stored_single
from sqltree.data.dataset import Dataset
from sqltree.sql.expressions import (
    Expr,
    Type,
    apply,
    case,
    cast,
    count_rows,
    literal,
    not_null,
    select,
    union_all,
    whole_sum,
)
from sqltree.sql.intents import NanToNull

_COLUMNS_IN_A_STATEMENT = 64


def gaps_without_nan(dataset: Dataset) -> dict[str, int]:
    """The missing rows of each feature whose stored column has no NaN. The others are left out.

    In a columnar source, reading the columns in turn is much quicker than reading them side by side.
    """
    queries = [_gaps_query(dataset, place) for place in range(len(dataset.features))]
    gaps: dict[str, int] = {}
    for start in range(0, len(queries), _COLUMNS_IN_A_STATEMENT):
        result = dataset.engine.fetch(union_all(queries[start : start + _COLUMNS_IN_A_STATEMENT]))
        rows = zip(*(own.to_pylist() for own in result.columns), strict=True)
        gaps |= {dataset.features[place].name: missing for place, missing, has_nan in rows if not has_nan}
    return gaps


def held(value: Expr, special: Expr | None) -> Expr:
    """NULL where a feature is missing. A row with a `special` code is not missing."""
    return value if special is None else case([(not_null(value), literal(0))], special)


def missing_count(value: Expr, frequency: Expr | None) -> Expr:
    """An aggregate: the rows in which the value is NULL."""
    if frequency is None:
        return apply(exp.Sub, count_rows(), cast(exp.Count(this=value), Type.BIGINT))
    return whole_sum(case([(not_null(value), literal(0))], frequency))


def _gaps_query(dataset: Dataset, place: int) -> exp.Select:
    name = dataset.features[place].name
    value = as_stored_single(dataset.values[name]) or dataset.values[name]
    has_nan = literal(False)
    if isinstance(value, NanToNull):
        # Summing takes half as long as testing each value. MAX will not do: of a Parquet file it is always NaN.
        value = value.this
        has_nan = exp.IsNan(this=exp.Sum(this=value))
    missing = missing_count(held(value, dataset.code_positions.get(name)), dataset.frequency)
    return select([literal(place), missing, has_nan], dataset.relation)
