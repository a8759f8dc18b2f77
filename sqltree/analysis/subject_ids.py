"""Finding columns that act like the id of a patient with several rows: many values, each keeping one outcome."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from sqltree.data.dataset import Dataset
from sqltree.data.survey import HEAD_ROWS
from sqltree.features.feature import Kind, Storage
from sqltree.messages import progress
from sqltree.sql.expressions import Expr, apply, case, column, count_rows, not_null, select
from sqltree.sql.grouping import ITEM, ROWS, Grouping
from sqltree.sql.values import exact_text
from sqltree.sql.windows import position_in

_FEWEST_VALUES = 20
_LEAST_REPEATED_SHARE = 0.25
"""Of an id's rows, at least this share have a value that occurs more than once."""
_MOST_MIXED = 0.2
"""An id has at most this many values with mixed outcomes for each one that chance would give."""
_FEWEST_MIXED_BY_CHANCE = 10
_OUTCOME = "outcome"


@dataclass(frozen=True)
class _Values:
    """`count` values of a column that have `rows` rows each, all with `outcome`. It is None if their rows differ."""

    rows: int
    outcome: str | None
    count: int


def subject_ids(dataset: Dataset, outcome: Expr) -> list[str]:
    """The integer and text columns that look like such an id, be they features or not. The most values come first.

    `outcome` has only a few values.
    """
    outcome = exact_text(outcome)
    progress("looking for repeated ids")
    texts, integers = _candidates(dataset)
    values = texts | {name: exact_text(value) for name, value in integers.items()}
    if dataset.stored_rows > HEAD_ROWS:
        # The first rows rule out most columns, so a large table is scanned for few or none.
        head = _count_values(dataset, outcome, values, limit=HEAD_ROWS)
        values = {name: value for name, value in values.items() if not _is_mostly_mixed(head[name])}
    found = {
        name: counts for name, counts in _count_values(dataset, outcome, values).items() if _keeps_one_outcome(counts)
    }
    names = [name for name in found if name in texts or not _is_quantity(dataset, outcome, integers[name])]
    return sorted(names, key=lambda name: -sum(part.count for part in found[name]))


def _candidates(dataset: Dataset) -> tuple[dict[str, Expr], dict[str, Expr]]:
    """The values of the text columns, and of the integer ones, that could be ids."""
    features = {feature.name: feature for feature in dataset.features}
    target_columns = [feature.name for feature in dataset.outcome.features.values()]
    texts: dict[str, Expr] = {}
    integers: dict[str, Expr] = {}
    for name, storage in dataset.source.columns.items():
        if name in (*target_columns, dataset.weight_column, dataset.frequency_column):
            continue
        if name not in features:
            if storage is Storage.TEXT:
                texts[name] = exact_text(column(name))
            elif storage is Storage.INTEGER:
                integers[name] = column(name)
        elif features[name].kind is Kind.INTEGER:
            integers[name] = dataset.values[name]
        elif len(features[name].levels) >= _FEWEST_VALUES:
            texts[name] = exact_text(dataset.values[name])
    return texts, integers


def _count_values(
    dataset: Dataset, outcome: Expr, values: Mapping[str, Expr], limit: int | None = None
) -> dict[str, list[_Values]]:
    """For each column, its values counted by their rows and outcome. The values themselves stay in the database."""
    names, shapes = list(values), dataset.engine.shapes
    found: dict[str, list[_Values]] = {name: [] for name in names}
    if not names:
        return found
    columns = {f"value_{index}": value for index, value in enumerate(values.values())}
    grouping = Grouping(
        select(columns | {_OUTCOME: outcome}, dataset.relation, limit=limit),
        [column(name) for name in columns],
        measures={ROWS: count_rows(), "low": exp.Min(this=column(_OUTCOME)), "high": exp.Max(this=column(_OUTCOME))},
        carried=[_OUTCOME],
        source_rows=limit or dataset.stored_rows,
    )
    only_outcome = case([(apply(exp.EQ, column("low"), column("high")), column("low"))])
    keys: dict[str, Expr] = {name: column(name) for name in (ITEM, ROWS, _OUTCOME)}
    size = shapes.batch_size(grouping)
    for start in range(0, len(names), size):
        counts = shapes.count_each(grouping.part(start, size))
        by_value = select(keys | {_OUTCOME: only_outcome}, counts)
        result = dataset.engine.fetch(select(keys | {"value_count": count_rows()}, by_value, group_by=[*keys.values()]))
        for row in result.to_pylist():
            found[names[start + row[ITEM]]].append(_Values(row[ROWS], row[_OUTCOME], row["value_count"]))
    return found


def _is_mostly_mixed(counts: Sequence[_Values]) -> bool:
    """Whether so many repeated values have mixed outcomes that the column is no id, whatever its other rows hold."""
    repeated = sum(part.count for part in counts if part.rows > 1)
    mixed = sum(part.count for part in counts if part.outcome is None)
    return mixed > max(1, 2 * _MOST_MIXED * repeated)


def _keeps_one_outcome(counts: Sequence[_Values]) -> bool:
    """Whether many values repeat, and far fewer of them have mixed outcomes than if outcomes fell at random."""
    repeated = [part for part in counts if part.rows > 1]
    if sum(part.count for part in repeated) < _FEWEST_VALUES:
        return False
    if _total_rows(repeated) < _LEAST_REPEATED_SHARE * _total_rows(counts):
        return False
    outcomes: Counter[str] = Counter()
    for part in repeated:
        if part.outcome is not None:
            outcomes[part.outcome] += part.rows * part.count
    shares = [rows / outcomes.total() for rows in outcomes.values()]
    by_chance = sum(part.count * (1 - sum(share**part.rows for share in shares)) for part in repeated)
    mixed = sum(part.count for part in repeated if part.outcome is None)
    return by_chance >= _FEWEST_MIXED_BY_CHANCE and mixed <= _MOST_MIXED * by_chance


def _total_rows(counts: Sequence[_Values]) -> int:
    return sum(part.rows * part.count for part in counts)


def _is_quantity(dataset: Dataset, row_outcome: Expr, integer: Expr) -> bool:
    """Whether neighbouring values agree on the outcome too, as ages do and ids do not.

    It is a runs test: along the sorted values, the outcome changes less than half as often as it would by chance.
    """
    value, outcome = column("own_value"), column(_OUTCOME)
    rows = select({value.name: integer, "row_outcome": row_outcome}, dataset.relation)
    least = exp.Min(this=column("row_outcome"))
    by_value = select({value.name: value, _OUTCOME: least}, rows, where=not_null(value), group_by=[value])
    # The number of earlier values with another outcome is the same throughout a run, and rises between runs.
    run = apply(exp.Sub, position_in([value]), position_in([value], within=[outcome]))
    numbered = select({_OUTCOME: outcome, "run": run}, by_value)
    measures = {"value_count": count_rows(), "runs": exp.Count(this=exp.Distinct(expressions=[column("run")]))}
    result = dataset.engine.fetch(select(measures, numbered, group_by=[outcome]))
    sizes, changes = result["value_count"].to_pylist(), sum(result["runs"].to_pylist()) - 1
    by_chance = sum(sizes) - sum(size**2 for size in sizes) / sum(sizes)
    return bool(changes < by_chance / 2)
