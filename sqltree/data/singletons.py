"""Counting the levels that occur only once, from which `drift` predicts how many new rows have an unseen level."""

from collections.abc import Mapping
from dataclasses import replace

from sqlglot import exp

from sqltree.data.columns import Reading
from sqltree.data.survey import Rows
from sqltree.features.feature import Feature
from sqltree.sql.expressions import Expr, apply, case


def with_singleton_rows(rows: Rows, readings: Mapping[str, Reading], frequency: Expr | None) -> tuple[Feature, ...]:
    """The readings' features, with `singleton_rows` set on those that have levels."""
    singletons = {
        name: {level for level, count in reading.counts.items() if count == 1}
        for name, reading in readings.items()
        if not reading.feature.kind.is_ordered
    }
    if frequency is not None:
        # A level in one stored row is no singleton if that row stands for several.
        is_one_copy = apply(exp.EQ, frequency, 1)
        values = {name: case([(is_one_copy, readings[name].value)]) for name, levels in singletons.items() if levels}
        for name, found in rows.value_counts(values).items():
            singletons[name].intersection_update(found.counts)
    return tuple(
        replace(reading.feature, singleton_rows=len(singletons[name])) if name in singletons else reading.feature
        for name, reading in readings.items()
    )
