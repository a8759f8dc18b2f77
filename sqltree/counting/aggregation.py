"""An objective's terms as SQL aggregates, and a statement's result as an array of sums.

Every term is summed as a whole number, in fixed point. Unlike doubles, these add up the same in any order, so the
tree does not depend on row order, threads or engine.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
import pyarrow as pa
from sqlglot import exp

from sqltree.arrays import Floats, Ints, as_numpy
from sqltree.counting.results import source_changed
from sqltree.data.targets.base import RowVariables
from sqltree.engines.base import Engine
from sqltree.objectives.base import Objective
from sqltree.objectives.sums import ROWS, WEIGHT, Term
from sqltree.sql.expressions import Expr, Relation, Type, apply, cast, column, count_rows, select, whole_sum
from sqltree.sql.fixed_point import fixed_point, fixed_point_bits, fixed_point_step

CLASS = "y"
"""The column with each row's class, as a position in the objective's classes."""
FREQUENCY = "frequency"


@dataclass(frozen=True)
class Summation(ABC):
    """What to GROUP BY and what to SUM, so that any grouping of some rows gives the sums of some terms."""

    columns: Mapping[str, Expr]
    """Over those rows: CLASS and FREQUENCY if there are any, and each term for one copy of the row.

    ROWS is among them only where a row stands for others, and is then the number of those.
    """
    steps: Mapping[str, float]
    """For each variable, the value that 1 stands for in fixed point."""
    bits: int
    """No term of a row is above 2 to this power."""

    @property
    @abstractmethod
    def terms(self) -> tuple[Term, ...]: ...

    @property
    @abstractmethod
    def class_count(self) -> int:
        """How many values CLASS can have, or 1 without that column."""

    def of_stored_columns(self) -> Self:
        """The same sums, over a table into which `columns` were written."""
        return replace(self, columns={name: column(name) for name in self.columns})

    @property
    def keys(self) -> list[str]:
        """The columns to add to every GROUP BY."""
        return [CLASS] if CLASS in self.columns else []

    @property
    def summed_columns(self) -> list[str]:
        """The columns that `measures` read."""
        return [name for name in self.columns if name != CLASS]

    @cached_property
    def measures(self) -> dict[str, Expr]:
        """One aggregate for each term, in order, over a subquery of `columns`."""
        return {f"sum_{term.name}": self._measure(term) for term in self.terms}

    def _measure(self, term: Term) -> Expr:
        if term.name == ROWS and ROWS in self.columns:
            return whole_sum(column(ROWS))
        if FREQUENCY not in self.columns:
            return count_rows() if term.name == ROWS else whole_sum(column(term.name))
        copies = column(FREQUENCY)
        return whole_sum(copies if term.name == ROWS else apply(exp.Mul, column(term.name), copies))

    def class_of(self, result: pa.Table) -> Ints:
        """The class of each row of a result that was grouped by `keys`; 0 if the target has no classes."""
        if not self.keys:
            return np.zeros(len(result), dtype=np.int64)
        if result[CLASS].null_count or (label := as_numpy(result[CLASS])).max(initial=0) >= self.class_count:
            raise source_changed()
        return label

    def sums(self, result: pa.Table, cell: Ints, cell_count: int, label: Ints | None = None) -> Ints:
        """The result's measures by sum and cell. `cell` says in which cell each row of the result belongs.

        `label` is each row's class, where the result has no column for it.
        """
        return self.sums_in_each(result, [cell], cell_count, label)

    def sums_in_each(self, result: pa.Table, cells: Iterable[Ints], cell_count: int, label: Ints | None = None) -> Ints:
        """The same, where each row of the result belongs in several cells."""
        class_start = (self.class_of(result) if label is None else label) * cell_count
        measures = [as_numpy(result[measure]) for measure in self.measures]
        sums = np.zeros((len(measures), self.class_count * cell_count), dtype=np.int64)
        for cell in cells:
            places = class_start + cell
            for own, measure in zip(sums, measures, strict=True):
                np.add.at(own, places, measure)
        return sums.reshape(len(sums) * self.class_count, cell_count)

    def units_with(self, weight_step: float) -> Floats:
        """What 1 stands for in each sum, if a weight of 1 in fixed point stands for `weight_step`."""
        steps = {**self.steps, WEIGHT: weight_step}
        units = [
            math.prod(steps[name] ** power for name, power in term.powers.items()) * _spare_scale(term, self.bits)
            for term in self.terms
        ]
        return np.repeat(units, self.class_count)


@dataclass(frozen=True)
class Aggregation(Summation):
    """The sums that an objective learns from."""

    objective: Objective

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.objective.terms

    @property
    def class_count(self) -> int:
        return self.objective.class_count

    def units(self, totals: Ints) -> Floats:
        """What 1 stands for in each sum, such that the rows with these totals have a mean weight of 1."""
        objective = self.objective
        return self.units_with(float(objective.rows(totals) / objective.term(totals, WEIGHT).sum()))


def aggregation_of(
    objective: Objective, variables: RowVariables, engine: Engine, relation: Relation, rows: int
) -> Aggregation:
    """For a relation with this many rows, copies included. If the terms read any variable, it costs one scan."""
    columns: dict[str, Expr] = {}
    if variables.label is not None:
        columns[CLASS] = engine.shapes.level_code(variables.label, variables.classes)
    if variables.frequency is not None:
        columns[FREQUENCY] = variables.frequency
    terms, steps = terms_in_fixed_point(objective.terms, variables.numbers, engine, relation, rows)
    return Aggregation(columns | terms, steps, fixed_point_bits(rows), objective)


def terms_in_fixed_point(
    terms: Sequence[Term], numbers: Mapping[str, Expr], engine: Engine, relation: Relation, rows: int
) -> tuple[dict[str, Expr], dict[str, float]]:
    """A Summation's column for each term, and its `steps`. One scan finds how large each variable gets."""
    needed = dict.fromkeys(name for term in terms for name in term.powers)
    extremes: dict[str, Expr] = {f"most_{name}": exp.Max(this=exp.Abs(this=numbers[name])) for name in needed}
    found = engine.fetch(select(extremes, relation)).columns if needed else []
    largest = {name: values[0].as_py() or 1.0 for name, values in zip(needed, found, strict=True)}
    whole = {name: fixed_point(numbers[name], largest[name], rows) for name in needed}
    columns = {term.name: _product(term, whole, fixed_point_bits(rows)) for term in terms if term.name != ROWS}
    return columns, {name: fixed_point_step(largest[name], rows) for name in needed}


def _spare_scale(term: Term, bits: int) -> float:
    """What a product of variables in fixed point is divided by, to be no larger than one of them."""
    return 2.0 ** (bits * max(sum(term.powers.values()) - 1, 0))


def _product(term: Term, variables: Mapping[str, Expr], bits: int) -> Expr:
    factors = [variables[name] for name, power in term.powers.items() for _ in range(power)]
    if len(factors) == 1:
        return factors[0]
    product = reduce(lambda left, right: apply(exp.Mul, left, right), (cast(own, Type.DOUBLE) for own in factors))
    return cast(exp.Ceil(this=apply(exp.Mul, product, 1 / _spare_scale(term, bits))), Type.BIGINT)
