"""The training rows, encoded once into the form that every level counts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sqlglot import exp

from sqltree.counting import binning
from sqltree.counting.aggregation import Aggregation, aggregation_of
from sqltree.counting.binning import choose_encodings, max_segments
from sqltree.counting.encoding import Coding, Encoding
from sqltree.counting.single_precision import as_stored_single, stored_edges
from sqltree.data.dataset import Dataset
from sqltree.engines.base import Engine
from sqltree.features.feature import Feature, Kind
from sqltree.features.number_line import Bound
from sqltree.features.special_codes import special_codes_of
from sqltree.messages import progress
from sqltree.model.branches import Branch
from sqltree.objectives.base import Objective
from sqltree.options.growth_options import GrowthOptions
from sqltree.options.thresholds import Percentiles, Thresholds
from sqltree.splitting.search import FeatureRules
from sqltree.sql.conditions import CodeColumn, branch_condition
from sqltree.sql.expressions import Expr, Relation, Type, cast, column, literal, select
from sqltree.sql.values import on_number_line

NODE = "node"
"""The column in which each row keeps the number of its node, where the engine can update it."""
_LARGEST_EXACT_DOUBLE = 2**52


@dataclass(frozen=True)
class ColumnGroup:
    """Features that are stored in one SQL type, so that one statement can count them all."""

    features: Sequence[int]
    """Positions in the table's encodings."""
    values: Sequence[Expr]
    columns: Sequence[str]
    """The stored columns that the values read. There are fewer than values where these are packed in an array."""
    is_coded: bool = False


@dataclass(frozen=True)
class EncodedTable:
    dataset: Dataset
    relation: Relation
    """A scratch table; or where none may be made, a query that each statement runs again."""
    aggregation: Aggregation
    encodings: tuple[Encoding, ...]
    """In order of name, so that ties do not depend on the order of the columns."""
    groups: Sequence[ColumnGroup]
    """Each feature is in one: the coded ones together, and the others by type."""
    refinable: Sequence[ColumnGroup]
    """The values of the features that have refinable bins."""
    has_node_column: bool
    where: Expr | None = None
    """Which rows to learn from, if not all."""

    @property
    def engine(self) -> Engine:
        return self.dataset.engine

    @cached_property
    def positions(self) -> dict[str, int]:
        return {encoding.feature.name: position for position, encoding in enumerate(self.encodings)}

    @property
    def feature_columns(self) -> list[str]:
        values = [name for group in (*self.groups, *self.refinable) for name in group.columns]
        return [*values, *self.special_columns.values()]

    @cached_property
    def _places(self) -> dict[int, tuple[ColumnGroup, int]]:
        groups = (*self.groups, *self.refinable)
        return {feature: (group, place) for group in groups for place, feature in enumerate(group.features)}

    def value(self, position: int) -> Expr:
        """The most exact form in which a feature is stored: its value if that is kept, and else its code."""
        group, place = self._places[position]
        return group.values[place]

    @cached_property
    def _codes(self) -> dict[int, Expr]:
        return {
            at: code for own in self.groups if own.is_coded for at, code in zip(own.features, own.values, strict=True)
        }

    def code(self, position: int) -> Expr:
        return self._codes[position] if self.encodings[position].has_code_column else self.value(position)

    @cached_property
    def special_columns(self) -> dict[int, str]:
        """For the position of each feature with special codes, the column that says which of them a row holds."""
        return {at: _special_column(at) for at, own in enumerate(self.encodings) if own.feature.special_codes}

    def condition(self, branch: Branch) -> Expr:
        """True for this table's rows that take the branch."""
        position = self.positions[branch.feature]
        encoding, value = self.encodings[position], self.value(position)
        apart = None
        if position in self.special_columns:
            apart = CodeColumn(column(self.special_columns[position]), special_codes_of(encoding.feature))
        if encoding.kind.is_ordered:
            lower, upper = (
                None if own is None else encoding.stored_threshold(own) for own in (branch.lower, branch.upper)
            )
            return branch_condition(replace(branch, lower=lower, upper=upper), value, apart=apart)
        if encoding.keeps_values:
            return branch_condition(branch, value, apart=apart)

        def is_among(code: Expr, levels: Sequence[str]) -> Expr:
            chosen = [encoding.level_positions[level] for level in levels]
            return self.engine.shapes.code_among(code, chosen, len(encoding.levels) + 1)

        return branch_condition(branch, value, is_among, apart)

    def feature_rules(self, options: GrowthOptions) -> FeatureRules:
        rule, encodings, directions = options.threshold_rule, self.encodings, options.directions
        return FeatureRules(
            is_ordered=np.array([encoding.kind.is_ordered for encoding in encodings], dtype=bool),
            is_float=np.array([encoding.kind is Kind.NUMBER for encoding in encodings], dtype=bool),
            max_segments=np.array([max_segments(self.dataset, options, encoding.feature) for encoding in encodings]),
            direction=np.array([directions.get(own.feature.name, 0) for own in encodings]) if directions else None,
            percentiles=rule.points if isinstance(rule, Percentiles) else (),
        )


@contextmanager
def encoded_table(
    dataset: Dataset,
    options: GrowthOptions,
    objective: Objective,
    *,
    extra: Mapping[str, Expr] | None = None,
    cuts: Mapping[str, Sequence[Bound]] | None = None,
    rules: Mapping[Feature, Thresholds] | None = None,
    grows_trees: bool = False,
) -> Iterator[EncodedTable]:
    """`extra` are more columns to keep, over the dataset's relation. `cuts` and `rules` go to `choose_encodings`.

    `grows_trees` says that the objective's sums will be counted level by level, for which an engine may store codes
    in a form of its own.
    """
    engine = dataset.engine
    encodings = choose_encodings(dataset, options, objective, cuts or {}, rules)
    progress("encoding rows")
    aggregation = aggregation_of(objective, dataset.variables, engine, dataset.relation, dataset.rows)
    others = {**aggregation.columns, **(extra or {})}
    for at, encoding in enumerate(encodings):
        if encoding.feature.special_codes:
            others[_special_column(at)] = cast(dataset.code_positions[encoding.feature.name], Type.INT)
    values = [on_number_line(encoding.kind, dataset.values[encoding.feature.name]) for encoding in encodings]
    value_types = _value_types(dataset, encodings, values)
    values = [_as_stored(engine, *own) for own in zip(encodings, values, value_types, strict=True)]
    source = dataset.relation
    coded = [position for position, encoding in enumerate(encodings) if encoding.has_code_column]
    stored: dict[str, Expr] = {}
    if coded:
        # A code reads its value many times, so a subquery gives the value a name first.
        to_code: dict[str, Expr] = {}
        for at in coded:
            to_code[f"b{at}"], stored[_code_column(at)] = _code(engine, encodings[at], values[at], column(f"b{at}"))
        to_keep = {f"v{at}": value for at, value in enumerate(values) if value_types[at]}
        source = select(to_code | to_keep | others, source)
        values = [column(f"v{position}") for position in range(len(encodings))]
        others = {name: column(name) for name in others}

    codes: Sequence[Expr] = [column(name) for name in stored]
    if coded and grows_trees and engine.can_create and not aggregation.summed_columns:
        # One more code stands for a level that was not there when the source was surveyed.
        code_counts = [len(encodings[at].code_keys) + 1 for at in coded]
        stored, codes = engine.shapes.codes_for_counting(
            stored, code_counts, dataset.stored_rows, objective.class_count
        )
    groups = [ColumnGroup(coded, codes, list(stored), is_coded=True)] if coded else []
    refinable: list[ColumnGroup] = []
    for (is_refinable, value_type), positions in _kept_values_by_type(encodings, value_types).items():
        prefix = f"refinable_{value_type}" if is_refinable else value_type
        packed, members = engine.shapes.pack([values[at] for at in positions], prefix, binning.is_small(dataset))
        stored |= packed
        (refinable if is_refinable else groups).append(ColumnGroup(positions, members, list(packed)))

    has_node_column = (
        engine.can_create and engine.shapes.updates_in_place and dataset.stored_rows > binning.MOST_ROWS_UNCODED
    )
    if has_node_column:
        stored[NODE] = cast(literal(0), Type.INT)
    with engine.scratch(select(others | stored, source)) as relation:
        stored_sums = aggregation.of_stored_columns()
        yield EncodedTable(dataset, relation, stored_sums, encodings, groups, refinable, has_node_column)


def _code_column(position: int) -> str:
    return f"c{position}"


def _special_column(position: int) -> str:
    return f"special{position}"


def _value_types(dataset: Dataset, encodings: Sequence[Encoding], values: Sequence[Expr]) -> list[str | None]:
    """The type in which each feature's value is kept: double, whole or text. None if it has only a code."""
    types: list[str | None] = []
    for encoding in encodings:
        if encoding.coding is Coding.POSITIONS or (encoding.keeps_values and encoding.kind is Kind.NUMBER):
            types.append("double")
        else:
            types.append(None if not encoding.keeps_values else "whole" if encoding.kind.is_ordered else "text")
    wholes = [position for position, own in enumerate(types) if own == "whole"]
    if wholes and "double" in types and binning.is_small(dataset):
        largest = _largest(dataset, {encodings[position].feature.name: values[position] for position in wholes})
        for position in wholes:
            types[position] = "double" if largest[encodings[position].feature.name] < _LARGEST_EXACT_DOUBLE else "whole"
    return types


def _largest(dataset: Dataset, values: Mapping[str, Expr]) -> dict[str, float]:
    """The greatest distance from 0 of each feature's values. It takes a scan, unless the dataset knows them all."""
    unknown = [name for name in values if name not in dataset.largest]
    sizes: list[Expr] = [exp.Max(this=exp.Abs(this=cast(values[name], Type.DOUBLE))) for name in unknown]
    found = dataset.engine.fetch(select(sizes, dataset.relation)).columns if unknown else []
    return {**dataset.largest, **{name: size[0].as_py() or 0 for name, size in zip(unknown, found, strict=True)}}


def _as_stored(engine: Engine, encoding: Encoding, value: Expr, value_type: str | None) -> Expr:
    if encoding.coding is Coding.POSITIONS:
        value = engine.shapes.level_code(value, encoding.levels)
    return cast(value, Type.DOUBLE) if value_type == "double" and encoding.kind is not Kind.NUMBER else value


def _kept_values_by_type(
    encodings: Sequence[Encoding], types: Sequence[str | None]
) -> dict[tuple[bool, str], list[int]]:
    """The features' positions, by whether they have refinable bins and by type."""
    groups: dict[tuple[bool, str], list[int]] = {}
    for position, (encoding, value_type) in enumerate(zip(encodings, types, strict=True)):
        if value_type:
            groups.setdefault((encoding.coding is Coding.REFINABLE_BINS, value_type), []).append(position)
    return groups


def _code(engine: Engine, encoding: Encoding, value: Expr, named: Expr) -> tuple[Expr, Expr]:
    """What a subquery must give under the name `named`, and the code that is worked out from that."""
    if not encoding.kind.is_ordered:
        return value, engine.shapes.level_code(named, encoding.levels)
    edges = encoding.upper_edges[:-1] if encoding.kind is Kind.NUMBER else encoding.code_keys[:-1].tolist()
    single = as_stored_single(value)
    # Edges so close that no 32-bit value lies between them would leave a code without a bin.
    if single and len(set(single_edges := stored_edges(edges))) == len(edges):
        value, edges = single, single_edges
    return engine.shapes.binnable(value), engine.shapes.bin_code(named, edges)
