"""A target of classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from sqltree.data.names import listed
from sqltree.data.targets.base import RowVariables, Target
from sqltree.data.targets.target_columns import NO_WEIGHT, TargetColumns, note_left_out
from sqltree.errors import DataError, LimitError
from sqltree.features.notation import in_order
from sqltree.limits import MAX_CLASSES
from sqltree.messages import counted, note
from sqltree.objectives.base import Objective
from sqltree.objectives.classes import Classes, as_classes
from sqltree.objectives.target_parts import TARGET
from sqltree.options.growth_options import GrowthOptions
from sqltree.sql.expressions import Expr, apply, case, literal, not_null

ADVICE = "It looks like an id or free text: name another column, or group this one's values first."
MOST_STRAY_ROWS = 2


@dataclass(frozen=True, kw_only=True)
class ClassTarget(Target):
    rows_by_class: Mapping[str, int]
    """In sort order. For new rows: the stored model's classes, even those with no row, and then any others."""
    trained: Classes | None = None

    @property
    def class_rows(self) -> Mapping[str, int]:
        return self.rows_by_class

    @property
    def variables(self) -> RowVariables:
        return replace(self.counted.variables({}), label=self.values[TARGET], classes=tuple(self.class_rows))

    def against_rest(self, positive: str) -> "ClassTarget":
        """The same rows with two classes: this one, and "not" this one. The feature keeps all its levels."""
        rest, rows = f"not {positive}", self.rows_by_class[positive]
        return replace(
            self,
            values={TARGET: _one_or_rest(self.values[TARGET], positive, rest)},
            rows_by_class={positive: rows, rest: self.counted.rows - rows},
        )

    def objective(self, options: GrowthOptions) -> Objective:
        labels, is_weighted = tuple(self.class_rows), self.counted.weight is not None
        if self.trained is None:
            value_labels = dict(self.features[TARGET].value_labels)
            return Classes.of(labels, tuple(self.class_rows.values()), options, is_weighted, value_labels)
        rule = self.trained.rule
        costs = rule.costs + (1.0,) * (len(labels) - len(rule.costs))
        return replace(self.trained, labels=labels, rule=replace(rule, costs=costs), is_weighted=is_weighted)


def class_groups(columns: TargetColumns) -> list[dict[str, Any]]:
    """The rows of each value of the target, in one scan. It fetches just enough to tell that there are too many."""
    return columns.grouped(columns.values[TARGET], {}, {}, limit=MAX_CLASSES + 2)


def read_classes(columns: TargetColumns, found: Sequence[Mapping[str, Any]] | None = None) -> ClassTarget:
    """`found` is the result of `class_groups`, if it is already known."""
    stored_classes = () if columns.trained is None else columns.trained.class_labels
    if len(stored_classes) == 2 < len(columns.features[TARGET].levels):
        columns = replace(columns, values={TARGET: _one_or_rest(columns.values[TARGET], *stored_classes)})
    name, weights, label = columns.name(), columns.weights, columns.values[TARGET]
    found = class_groups(columns) if found is None else found
    groups = {group["key"]: group for group in found if group["key"] is not None}
    if len(groups) > MAX_CLASSES:
        raise LimitError(f"The target {name!r} has more than {MAX_CLASSES} classes, which is the limit. {ADVICE}")
    for group in groups.values():
        weights.refuse_faults(group["n"], group)
    class_rows = {own: groups[own]["copies"] for own in in_order(groups) if groups[own]["kept"]}
    stored, labelled = (sum(group[key] for group in groups.values()) for key in ("kept", "n"))
    unlabelled = sum(group["n"] for group in found if group["key"] is None)
    lost = dict.fromkeys(columns.missing(TARGET), unlabelled) | {NO_WEIGHT: labelled - stored}
    if not class_rows:
        raise columns.no_rows(lost)
    trained = None if columns.trained is None else as_classes(columns.trained)
    if trained is None:
        _refuse_one_class(name, class_rows)
    else:
        _refuse_all_unseen(columns, tuple(class_rows), trained.labels)
        class_rows = dict.fromkeys(trained.labels, 0) | class_rows
    note_left_out(lost)
    conditions = [not_null(label)] * bool(unlabelled) + [weights.is_counted] * (stored < labelled)
    feature = replace(columns.features[TARGET], levels=tuple(class_rows))
    if trained is None and name in columns.source.categories:
        categories, are_ordered = columns.source.categories[name]
        feature = replace(feature, categories=categories, has_ordered_categories=are_ordered)
    return ClassTarget(
        features={TARGET: feature},
        values=columns.values,
        counted=columns.counted_rows(conditions, sum(class_rows.values()), stored, unlabelled),
        rows_by_class=class_rows,
        trained=trained,
    )


def note_stray_classes(target: ClassTarget) -> None:
    """Point out the classes that are so small that they may be another one mistyped."""
    name, class_rows = target.features[TARGET].name, target.class_rows
    strays = [label for label, rows in class_rows.items() if rows <= MOST_STRAY_ROWS]
    if strays and len(class_rows) - len(strays) >= 2:
        size = counted(class_rows[strays[0]], "row") if len(strays) == 1 else f"{MOST_STRAY_ROWS} rows or fewer each"
        note(
            f"The target {name!r} is {listed(strays)} in only {size}. A mistyped class can change the whole tree: "
            "correct it, or leave its rows out with --na COL=VALUE."
        )


def _one_or_rest(label: Expr, positive: str, rest: str) -> Expr:
    return case([(apply(exp.EQ, label, positive), literal(positive)), (not_null(label), literal(rest))])


def _refuse_one_class(name: str, class_rows: Mapping[str, int]) -> None:
    if len(class_rows) == 1:
        raise DataError(
            f"The target {name!r} has one class, {next(iter(class_rows))!r}, and a tree needs two or more. "
            "Name another column with --target, or use rows of the other classes too."
        )


def _refuse_all_unseen(columns: TargetColumns, found: Sequence[str], known: Sequence[str]) -> None:
    if set(found).isdisjoint(known):
        raise DataError(
            f"{columns.name()!r} holds {listed(found)} in {columns.source.label}, but the tree's classes are "
            f"{listed(known)}. Write them the same way, or name another column with --target."
        )
