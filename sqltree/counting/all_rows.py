"""All the training rows with their values unbinned, for a fit that chooses its splits on a sample of them."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace

from sqlglot import exp

from sqltree.counting.aggregation import CLASS, aggregation_of
from sqltree.counting.content_hash import code_part, content_hash, double_part, is_fractional, whole_part
from sqltree.counting.encoded_table import ColumnGroup, EncodedTable
from sqltree.counting.encoding import Encoding
from sqltree.counting.single_precision import as_stored_single, stored_edges
from sqltree.data.dataset import Dataset
from sqltree.data.targets.numbers import NumberTarget
from sqltree.engines.shapes import Shapes
from sqltree.features.feature import Feature, Kind, Storage
from sqltree.features.number_line import number_of
from sqltree.features.special_codes import special_codes_of
from sqltree.model.branches import Branch, BranchKind
from sqltree.objectives.base import Objective
from sqltree.objectives.poisson import EVENTS
from sqltree.objectives.target_parts import TARGET
from sqltree.sql.conditions import CodeColumn, branch_condition
from sqltree.sql.expressions import Expr, Type, any_of, apply, case, cast, column, is_null, literal, select
from sqltree.sql.intents import NanToNull, ShortestDouble
from sqltree.sql.values import as_text, on_number_line

STRATUM = "sample_stratum"
"""The column with the number of the row's stratum. Each stratum is sampled at a rate of its own."""

_MOST_INTEGERS_COMPARED = 16
_NUMBERS_IN_A_QUICK_HASH = 4


@dataclass(frozen=True)
class AllRows(EncodedTable):
    """No level of a tree is counted on this table. A sample is drawn from it, and finished trees are routed over it."""

    has_scan_to_spare: bool = False
    """Whether the source is columnar, and may be read once more than routing needs."""
    without_nan: Collection[str] = ()
    """The features that are known to have no NaN, and so need no test for it."""

    @property
    def variables(self) -> dict[str, Expr]:
        """The numbers from which the objective's terms were worked out."""
        return {name: column(_variable_column(name)) for name in self.dataset.variables.numbers}

    def stored_column(self, position: int) -> Expr:
        """The column of a feature's values. It may still hold NaN, so that only the rows that are used get tested."""
        return column(_value_column(position))

    def stored(self, position: int) -> Expr:
        """A feature's typed value, but a 32-bit float is left as it is stored."""
        feature = self.encodings[position].feature
        is_plain = feature.name in self.without_nan
        return self.stored_column(position) if is_plain else _stored(self.dataset, feature, position)

    def typed(self, position: int) -> Expr:
        """A feature's value as the dataset has it, from its `narrowest` column."""
        levels, code = self.encodings[position].levels, self.level_code(position)
        if code is not None:
            text = self.engine.shapes.pick(cast(code, Type.INT), dict(enumerate(levels)))
            return case([(apply(exp.LT, code, len(levels)), text)])
        if _as_single(self.dataset, self.encodings[position].feature) is None:
            return self.stored(position)
        return NanToNull(this=ShortestDouble(this=cast(self.stored_column(position), Type.FLOAT)))

    def narrowest(self, position: int) -> Expr:
        """The column from which a copy of the rows gets a feature: a category's code if it has one, else its value."""
        return self.level_code(position) or self.stored_column(position)

    def level_code(self, position: int) -> Expr | None:
        """The position of a category's level, if it has few enough for every engine to look up."""
        return column(_level_column(position)) if _has_level_code(self.encodings[position]) else None

    def special_code(self, position: int) -> Expr | None:
        """If the feature has special codes, which of them a row holds."""
        return column(_special_column(position)) if self.encodings[position].feature.special_codes else None

    def quick_hash(self) -> Expr | None:
        """A `row_hash` that leaves out most fractional features, which cost the most. None if there are only a few."""
        numbers = [at for at, encoding in enumerate(self.encodings) if encoding.kind is Kind.NUMBER]
        if len(numbers) <= 2 * _NUMBERS_IN_A_QUICK_HASH:
            return None
        kept = [numbers[place * len(numbers) // _NUMBERS_IN_A_QUICK_HASH] for place in range(_NUMBERS_IN_A_QUICK_HASH)]
        # Gaps, zeros and sentinels tell no rows apart, so a row that has nothing else there is hashed in full.
        has_fraction = any_of(is_fractional(self.stored_column(at)) for at in kept)
        return case([(has_fraction, self.row_hash(left_out=set(numbers) - set(kept)))], self.row_hash())

    def row_hash(self, left_out: Collection[int] = ()) -> Expr:
        """Of the row's target, weight and features. `left_out` are positions of features."""
        parts = [code_part(column(STRATUM)), *map(double_part, self.variables.values())]
        for position in (at for at in self.positions.values() if at not in left_out):
            kind, value = self.encodings[position].kind, self.stored_column(position)
            parts += map(code_part, filter(None, (self.special_code(position), self.level_code(position))))
            if kind.is_ordered:
                parts.append(double_part(value) if kind is Kind.NUMBER else whole_part(on_number_line(kind, value)))
        return content_hash(parts)

    def condition(self, branch: Branch) -> Expr:
        position = self.positions[branch.feature]
        encoding, value, code = self.encodings[position], self.stored(position), self.level_code(position)
        if _as_single(self.dataset, encoding.feature) is not None:
            bounds = branch.lower, branch.upper
            lower, upper = (None if own is None else stored_edges([number_of(own)])[0] for own in bounds)
            branch = replace(branch, lower=lower, upper=upper)
        if isinstance(value, NanToNull) and branch.kind is BranchKind.RANGE and not branch.or_missing:
            # Where NaN is left in, it is above infinity, so an upper bound keeps it out with no test of its own.
            value = self.stored_column(position)
            branch = replace(branch, upper=math.inf if branch.upper is None else branch.upper)
        if isinstance(value, NanToNull) and branch.kind is BranchKind.MISSING and not encoding.feature.special_codes:
            return any_of([is_null(value.this), exp.IsNan(this=value.this)])
        special = self.special_code(position)
        apart = None if special is None else CodeColumn(special, special_codes_of(encoding.feature))
        if code is None:
            return branch_condition(branch, value, apart=apart)

        def is_among(_: Expr, levels: Sequence[str]) -> Expr:
            chosen = [encoding.level_positions[level] for level in levels]
            return self.engine.shapes.code_among(code, chosen, len(encoding.levels) + 1)

        return branch_condition(branch, value, is_among, apart)


@contextmanager
def all_rows(dataset: Dataset, objective: Objective, extra: Mapping[str, Expr], is_kept: bool) -> Iterator[AllRows]:
    """`extra` are more columns, over the dataset's relation. Unless `is_kept`, each use reads the source again."""
    engine, variables = dataset.engine, dataset.variables
    features = sorted(dataset.features, key=lambda feature: feature.name)
    encodings = tuple(Encoding(feature, levels=dataset.levels.get(feature.name, ())) for feature in features)
    aggregation = aggregation_of(objective, variables, engine, dataset.outcome.counted.target_relation, dataset.rows)
    columns = {STRATUM: stratum_of(dataset)} | {_variable_column(name): own for name, own in variables.numbers.items()}
    if variables.label is not None:
        label = engine.shapes.code(columns[STRATUM], len(variables.classes) + 1)
        aggregation = replace(aggregation, columns={**aggregation.columns, CLASS: label})
    for position, encoding in enumerate(encodings):
        feature = encoding.feature
        value = _as_single(dataset, feature) or dataset.values[feature.name]
        columns[_value_column(position)] = engine.shapes.binnable(value)
        if feature.special_codes:
            columns[_special_column(position)] = cast(dataset.code_positions[feature.name], Type.INT)
        if _has_level_code(encoding):
            columns[_level_column(position)] = _level_code(engine.shapes, feature, value, encoding.levels)
    values = [on_number_line(own.kind, _stored(dataset, own.feature, at)) for at, own in enumerate(encodings)]
    group = ColumnGroup(range(len(encodings)), values, list(columns))
    query = select({**columns, **aggregation.columns, **extra}, dataset.relation)
    with engine.scratch(query) if is_kept else nullcontext(query) as relation:
        table = AllRows(dataset, relation, aggregation.of_stored_columns(), encodings, [group], [], False)
        yield replace(table, has_scan_to_spare=dataset.source.is_columnar and not is_kept)


def stratum_of(dataset: Dataset) -> Expr:
    """A row's class; or else 1 if it has an event or is a number other than a prevailing 0, and 0 if not."""
    outcome, variables = dataset.outcome, dataset.variables
    if variables.label is not None:
        return cast(_level_code(dataset.engine.shapes, dataset.target, variables.label, variables.classes), Type.INT)
    events = variables.numbers.get(EVENTS)
    if isinstance(outcome, NumberTarget) and outcome.centre == 0:
        events = outcome.values[TARGET]
    return cast(case([] if events is None else [(apply(exp.NEQ, events, 0.0), literal(1))], literal(0)), Type.INT)


def _level_code(shapes: Shapes, feature: Feature, value: Expr, levels: Sequence[str]) -> Expr:
    """A few integers are compared as they are stored, which spares turning each row's into text."""
    stored = column(feature.column)
    if feature.storage is not Storage.INTEGER or value != as_text(stored) or len(levels) > _MOST_INTEGERS_COMPARED:
        return shapes.level_code(value, levels)
    whens = [(literal(int(level)), literal(code)) for code, level in enumerate(levels)]
    return shapes.code(case(whens, subject=stored), len(levels) + 1)


def _stored(dataset: Dataset, feature: Feature, position: int) -> Expr:
    value, own = dataset.values[feature.name], column(_value_column(position))
    return own if dataset.engine.shapes.binnable(value) is value else NanToNull(this=own)


def _as_single(dataset: Dataset, feature: Feature) -> Expr | None:
    return as_stored_single(dataset.values[feature.name])


def _has_level_code(encoding: Encoding) -> bool:
    return 0 < len(encoding.levels) <= Shapes.most_levels


def _value_column(position: int) -> str:
    return f"value{position}"


def _level_column(position: int) -> str:
    return f"level{position}"


def _special_column(position: int) -> str:
    return f"special{position}"


def _variable_column(name: str) -> str:
    return f"variable_{name}"
