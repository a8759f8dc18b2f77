"""Drawing the sample on which splits are chosen, with weights that make it stand for all the rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqlglot import exp

from sqltree.counting.aggregation import CLASS, FREQUENCY
from sqltree.counting.all_rows import STRATUM, AllRows, stratum_of
from sqltree.counting.by_time import follow_up_columns
from sqltree.counting.content_hash import HASH_RANGE
from sqltree.counting.encoded_table import EncodedTable
from sqltree.data.dataset import Dataset
from sqltree.data.follow_up import FollowUp
from sqltree.data.targets.base import CountedRows, RowVariables, Target
from sqltree.data.targets.survival import SurvivalTarget
from sqltree.objectives.base import Objective
from sqltree.objectives.sums import ROWS, WEIGHT
from sqltree.options.growth_options import GrowthOptions
from sqltree.sql.expressions import Expr, Relation, Type, apply, cast, column, count_rows, literal, select, whole_sum
from sqltree.sql.windows import in_byte_order, sum_before

_HASH, _RATE, _COPIES, _EARLIER = "row_hash", "sampling_rate", "drawn_copies", "earlier_copies"
_RATE_STEPS = 2**40
"""A rate is written as a whole number over this, which every engine reads to the same double."""
_POISSON_VARIANCE = "exposure_by_squared_weight"
"""The term from which rates and survival take the variance of their events."""


class _Tolerance(NamedTuple):
    """Rows that share a hash are drawn all or none. This says how much that may spoil a stratum's draw."""

    design_effect: float
    """The factor by which it may raise the variance of an estimate."""
    deviations: float
    """How far the size may be off, in standard deviations."""


_FOR_EQUAL_ROWS = _Tolerance(design_effect=2, deviations=5)
_FOR_A_QUICK_HASH = _Tolerance(design_effect=1.02, deviations=3)
"""Stricter, since rows that share a quick hash may differ in the other features."""


@dataclass(frozen=True, kw_only=True)
class _SampledTarget(Target):
    whole: Target
    row_variables: RowVariables

    @property
    def variables(self) -> RowVariables:
        return self.row_variables

    def objective(self, options: GrowthOptions) -> Objective:
        return replace(self.whole.objective(options), is_weighted=True)

    @property
    def class_rows(self) -> Mapping[str, int]:
        return self.whole.class_rows


@dataclass(frozen=True)
class Sample:
    dataset: Dataset
    """Each row's weight is the user's, divided by the rate at which its stratum was sampled."""
    whole: AllRows
    """The rows that it was drawn from. Equal ones may have been merged into one with a frequency."""
    rates: Sequence[float]
    rows: int
    """How many rows it stands for."""

    @property
    def columns(self) -> dict[str, Expr]:
        """What its encoded table must keep for `standing_for_all`."""
        # Rounding up or down by chance keeps the estimate unbiased.
        chance = _quotient(apply(exp.Mod, column(_HASH), 1024), literal(1024.0))
        rows = _floor(apply(exp.Add, _quotient(column(_COPIES), column(_RATE)), chance))
        return {ROWS: rows, _RATE: column(_RATE)}

    @property
    def follow_up(self) -> FollowUp | None:
        """For time to an event, the drawn rows' times, with weights that make them stand for all the rows."""
        target, counted = self.whole.dataset.outcome, self.dataset.outcome.counted
        if not isinstance(target, SurvivalTarget):
            return None
        stored = target.follow_up.of_stored_columns()
        weight = _quotient(_rate_literal(min(self.rates)), column(_RATE))
        weight = weight if stored.weight is None else apply(exp.Mul, weight, stored.weight)
        return replace(stored, weight=weight, frequency=counted.frequency, rows=counted.rows)

    def standing_for_all(self, table: EncodedTable) -> EncodedTable:
        """The sample's encoded table, with counts of rows that estimate those of all the rows."""
        columns = {**table.aggregation.columns, ROWS: column(ROWS)}
        if _POISSON_VARIANCE in columns:
            # The variance of a count of events follows from the weight of the events, not from that of the other rows.
            ratio = _quotient(column(_RATE), _rate_literal(max(self.rates)))
            scaled = apply(exp.Mul, cast(column(_POISSON_VARIANCE), Type.DOUBLE), ratio)
            columns[_POISSON_VARIANCE] = cast(exp.Ceil(this=scaled), Type.BIGINT)
        return replace(table, aggregation=replace(table.aggregation, columns=columns))


class _Attempt(NamedTuple):
    table: AllRows
    row_hash: Expr
    tolerance: _Tolerance = _FOR_EQUAL_ROWS
    is_merged: bool = False


@contextmanager
def drawn_sample(table: AllRows, size: int) -> Iterator[Sample]:
    """About `size` of the table's rows, in one scan.

    If rows that share a quick hash spoil that draw, the next hashes all the features. If equal rows spoil that too,
    they are merged, and each set of them gives its share of copies.
    """
    strata = _stratum_rows(table)
    rates = dict(zip(strata, sampling_rates(list(strata.values()), size), strict=True))
    with table.engine.in_any_order(), ExitStack() as copies:
        for attempt in _attempts(table, copies):
            whole = attempt.table
            with table.engine.scratch(_draw(attempt, rates)) as drawn:
                found = _drawn_counts(whole, drawn)
                are_fair = (_is_fair(found.get(own), strata[own], rates[own], attempt.tolerance) for own in strata)
                if attempt.is_merged or all(are_fair):
                    dataset = _dataset(whole, drawn, list(found.values()))
                    yield Sample(dataset, whole, list(rates.values()), sum(strata.values()))
                    return


def _attempts(table: AllRows, copies: ExitStack) -> Iterator[_Attempt]:
    """From the cheapest draw to the surest. `copies` keeps the scratch tables that they need."""
    if (quick_hash := table.quick_hash()) is not None:
        yield _Attempt(table, quick_hash, _FOR_A_QUICK_HASH)
        table = replace(table, has_scan_to_spare=False)
        if isinstance(table.relation, exp.Query) and not table.dataset.source.is_columnar:
            # Whatever is still to come, the source is scanned only once more.
            table = replace(table, relation=copies.enter_context(table.engine.scratch(table.relation)))
    full_hash = table.row_hash()
    yield _Attempt(table, full_hash)
    yield _Attempt(copies.enter_context(_with_equal_rows_merged(table)), full_hash, is_merged=True)


def sampling_rates(rows: Sequence[int], size: int) -> list[float]:
    """For strata with these rows. Each gets at least half its proportional share, and the smallest get the rest."""
    least_rate = min(size / sum(rows) / 2, 1.0)

    def rates(quota: int) -> list[float]:
        return [min(max(least_rate, quota / own), 1.0) for own in rows]

    low, high = 1, max(rows)
    while low < high:
        middle = (low + high) // 2
        is_enough = sum(rate * own for rate, own in zip(rates(middle), rows, strict=True)) >= size
        low, high = (low, middle) if is_enough else (middle + 1, high)
    return [math.ceil(rate * _RATE_STEPS) / _RATE_STEPS for rate in rates(low)]


def _stratum_rows(table: AllRows) -> dict[int, int]:
    dataset = table.dataset
    if table.where is None and dataset.classes:
        return dict(enumerate(dataset.class_rows))
    if table.where is None:
        columns = {STRATUM: stratum_of(dataset), FREQUENCY: dataset.frequency or literal(1)}
        rows = select(columns, dataset.outcome.counted.target_relation)
    else:
        rows = select({STRATUM: column(STRATUM), FREQUENCY: _frequency(table)}, table.relation, where=table.where)
    query = select({STRATUM: column(STRATUM), "n": whole_sum(column(FREQUENCY))}, rows, group_by=[column(STRATUM)])
    return dict(sorted((own[STRATUM], own["n"]) for own in table.engine.fetch(query).to_pylist()))


def _frequency(table: AllRows) -> Expr:
    return column(FREQUENCY) if FREQUENCY in table.aggregation.columns else literal(1)


def _draw(attempt: _Attempt, rates: Mapping[int, float]) -> exp.Query:
    """Systematic sampling: the copies that share a hash stand in a line, and the hash says where the steps start."""
    table = attempt.table
    shapes, positions = table.engine.shapes, range(len(table.encodings))
    special = filter(None, map(table.special_code, positions))
    values = [*map(table.narrowest, positions), *special, *table.variables.values(), column(STRATUM)]
    values += [column(name) for name in follow_up_columns(table.dataset) if name != FREQUENCY]
    kept = {value.name: value for value in values}
    steps = shapes.pick(column(STRATUM), {own: round(rate * _RATE_STEPS) for own, rate in rates.items()})
    rate = _quotient(steps, literal(float(_RATE_STEPS)))
    own = {_HASH: attempt.row_hash, _RATE: rate, FREQUENCY: _frequency(table)}
    rows = select(kept | own, table.relation, where=table.where)
    kept |= {name: column(name) for name in (_HASH, _RATE)}

    def steps_within(copies: Expr) -> Expr:
        start = _quotient(column(_HASH), literal(float(HASH_RANGE)))
        return _floor(apply(exp.Add, apply(exp.Mul, cast(copies, Type.DOUBLE), column(_RATE)), start))

    copies = steps_within(column(FREQUENCY))
    if attempt.is_merged:
        texts = {table.stored_column(at).name for at in positions if not table.encodings[at].kind.is_ordered}
        order = [in_byte_order(value) if value.name in texts else value for value in values]
        earlier = sum_before(column(FREQUENCY), [*order, column(FREQUENCY)], within=[column(_HASH)])
        rows = select(kept | {FREQUENCY: column(FREQUENCY), _EARLIER: earlier}, rows)
        through = apply(exp.Add, column(_EARLIER), column(FREQUENCY))
        copies = apply(exp.Sub, steps_within(through), steps_within(column(_EARLIER)))
    return select(kept | {_COPIES: copies}, rows, where=apply(exp.GT, copies, 0))


def _drawn_counts(table: AllRows, drawn: Relation) -> dict[int, dict[str, int]]:
    """For each stratum of the draw: its `copies`, its `stored` rows, and the ordered `pairs` that share a hash."""
    keys: dict[str, Expr] = {STRATUM: column(STRATUM), _HASH: column(_HASH)}
    sums = {_COPIES: whole_sum(column(_COPIES)), "alike": count_rows()}
    by_hash, alike = select(keys | sums, drawn, group_by=list(keys.values())), column("alike")
    totals = {"copies": column(_COPIES), "stored": alike, "pairs": apply(exp.Mul, alike, alike)}
    measures = {STRATUM: column(STRATUM)} | {name: whole_sum(value) for name, value in totals.items()}
    found = table.engine.fetch(select(measures, by_hash, group_by=[column(STRATUM)])).to_pylist()
    return {own[STRATUM]: own for own in found}


def _is_fair(found: Mapping[str, int] | None, rows: int, rate: float, tolerance: _Tolerance) -> bool:
    """Whether a stratum's draw neither holds large sets of equal rows nor has missed one."""
    if found is None:
        return False
    is_near = abs(found["copies"] - rows * rate) <= tolerance.deviations * math.sqrt(rows * rate)
    return rate == 1 or (is_near and found["pairs"] <= tolerance.design_effect * found["stored"])


@contextmanager
def _with_equal_rows_merged(table: AllRows) -> Iterator[AllRows]:
    names = (*table.feature_columns, *table.aggregation.columns, *follow_up_columns(table.dataset))
    keys: dict[str, Expr] = {name: column(name) for name in names if name != FREQUENCY}
    # A fold's terms may be expressions, and are worked out here.
    terms = {name: value for name, value in table.aggregation.columns.items() if name != FREQUENCY}
    values = {table.stored_column(at).name: table.stored(at) for at in table.positions.values()}
    rows = select(keys | terms | values | {"copies": _frequency(table)}, table.relation, where=table.where)
    query = select(keys | {FREQUENCY: whole_sum(column("copies"))}, rows, group_by=list(keys.values()))
    aggregation = replace(table.aggregation, columns=terms | {FREQUENCY: column(FREQUENCY)}).of_stored_columns()
    with table.engine.scratch(query) as relation:
        yield replace(table, relation=relation, aggregation=aggregation, where=None, has_scan_to_spare=False)


def _dataset(table: AllRows, drawn: Relation, drawn_counts: Sequence[Mapping[str, int]]) -> Dataset:
    whole = table.dataset.outcome
    copies, stored = (sum(own[name] for own in drawn_counts) for name in ("copies", "stored"))
    weight = _quotient(table.variables.get(WEIGHT, literal(1.0)), column(_RATE))
    counted = CountedRows(drawn, copies, stored, 0, weight, None if copies == stored else column(_COPIES))
    variables = counted.variables({name: value for name, value in table.variables.items() if name != WEIGHT})
    if CLASS in table.aggregation.columns:
        classes = table.dataset.classes
        label = table.engine.shapes.pick(column(STRATUM), dict(enumerate(classes)))
        variables = replace(variables, label=label, classes=classes)
    outcome = _SampledTarget(features=whole.features, values={}, counted=counted, whole=whole, row_variables=variables)
    values = {name: table.typed(position) for name, position in table.positions.items()}
    special = {name: code for name, position in table.positions.items() if (code := table.special_code(position))}
    return replace(table.dataset, outcome=outcome, values=values, code_positions=special)


def _rate_literal(rate: float) -> Expr:
    return _quotient(literal(round(rate * _RATE_STEPS)), literal(float(_RATE_STEPS)))


def _quotient(dividend: Expr, divisor: Expr) -> Expr:
    return exp.Div(this=cast(dividend, Type.DOUBLE), expression=exp.Paren(this=divisor), typed=True)


def _floor(value: Expr) -> Expr:
    return cast(exp.Floor(this=value), Type.BIGINT)
