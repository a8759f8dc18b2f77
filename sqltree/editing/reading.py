"""A source's rows as a dataset, read as the tree read its training rows."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from sqlglot import exp

from sqltree.analysis.validation.new_rows import weights_like
from sqltree.data.columns import Reading, training_value
from sqltree.data.dataset import Dataset, Source
from sqltree.data.matching import read_like
from sqltree.data.names import listed, names_of
from sqltree.data.parsing import Conventions
from sqltree.data.roles import Roles, assign_roles
from sqltree.data.singletons import with_singleton_rows
from sqltree.data.special import code_position, given_codes, read_with_codes, without_codes
from sqltree.data.survey import Rows
from sqltree.data.targets.base import Target
from sqltree.data.targets.reader import read_new_target
from sqltree.data.understand import read_features, tell_changes
from sqltree.data.where import filtered
from sqltree.editing.request import EditRequest
from sqltree.errors import DataError, LimitError, OptionError
from sqltree.features.feature import Feature, Kind, Storage
from sqltree.features.notation import TEXT_MARKER, in_order
from sqltree.growth.first_split import rule_parts
from sqltree.limits import MAX_LEVELS
from sqltree.masking import masked
from sqltree.messages import note, progress
from sqltree.model.model import Model
from sqltree.objectives.target_parts import TARGET
from sqltree.options.data_options import ColumnOptions, ReadOptions
from sqltree.sql.expressions import Expr, Type, any_of, apply, case, cast, literal

_LARGEST_BIGINT = 9.2e18


def with_training_filter(model: Model, source: Source, read: ReadOptions, is_table: bool) -> tuple[Source, ReadOptions]:
    """The rows and options with the tree's own --where, if none is given and the source is the one it was grown on."""
    if read.where is not None or model.where is None:
        return source, read
    if PurePath(masked(source.label)).name != PurePath(model.source).name:
        note(f"The tree was counted on the rows where {model.where}. All rows of {source.label} are used here.")
        return source, read
    note(f"Using the rows where {model.where}, as the tree did. For all rows, give --where true.")
    read = replace(read, where=model.where)
    return filtered(source, read, is_table), read


def dataset_like(
    model: Model, source: Source, request: EditRequest, columns: ColumnOptions, read: ReadOptions
) -> Dataset:
    """The labelled rows, with the features that the tree uses and those that the edits need."""
    progress("looking at the columns")
    weights = weights_like(
        source, columns, ColumnOptions(weight=model.weight_column, frequency=model.frequency_column), read
    )
    values = read_like(source, list(model.target_features.values()), read)
    outcome = read_new_target(source, model.target_features, values, weights, model.objective)
    _refuse_new_classes(model, outcome, source)
    rows = Rows(source.engine, outcome.counted.relation, outcome.counted.stored_rows)
    roles = assign_roles(source, None, replace(columns, weight=None, frequency=None), read, {}, ())
    taken = {feature.column: role for role, feature in model.target_features.items()}
    taken |= {name: option[2:] for option, name in weights.columns.items()}
    dictated = _dictated_names(model, source, roles, request.split.values(), taken)
    wanted = [*(feature.name for feature in model.used_features), *dictated]
    wanted = list(dict.fromkeys([*wanted, *(_names_to_grow_on(model, source, roles) if request.grow else ())]))
    declared = _declared_columns(source, roles, columns)
    if fixed := [feature.name for feature in model.used_features if feature.column in declared]:
        note(f"The tree splits on {listed(fixed)}, so options for columns do not change how that is read.")
    known = [feature for feature in model.features if feature.name in wanted and _is_known(model, feature, declared)]
    readings = _read_as_stored(model, source, rows, known, read)
    readings |= _read_anew(model, source, rows, roles, [name for name in wanted if name not in readings], columns, read)
    for name in dictated:
        if unfit := readings[name].unfit:
            raise OptionError(f"--split names {name!r}, which is {unfit}. Choose another column.")
    readings = {name: reading for name, reading in readings.items() if reading.unfit is None}
    positions = {
        name: code_position(own.feature, own.value) for name, own in readings.items() if own.feature.special_codes
    }
    readings |= {
        name: replace(readings[name], value=without_codes(readings[name].value, own)) for name, own in positions.items()
    }
    return Dataset(
        source=source,
        outcome=outcome,
        features=with_singleton_rows(rows, readings, weights.frequency),
        values={name: own.value for name, own in readings.items()} | {model.target.name: outcome.values[TARGET]},
        levels={name: own.feature.levels for name, own in readings.items() if not own.feature.kind.is_ordered},
        weight_column=weights.columns.get("--weight"),
        frequency_column=weights.columns.get("--frequency"),
        where=read.where and masked(read.where),
        code_positions=positions,
    )


def _refuse_new_classes(model: Model, outcome: Target, source: Source) -> None:
    known = model.objective.class_labels
    if others := [label for label in outcome.class_rows if label not in known]:
        raise DataError(
            f"{model.target.name!r} holds {listed(others)} in {source.label}, but the tree's classes are "
            f"{listed(known)}. Write them the same way, leave those rows out with --where, or fit a new tree."
        )


def _dictated_names(
    model: Model, source: Source, roles: Roles, rules: Iterable[str], taken: Mapping[str, str]
) -> list[str]:
    """The feature that each rule names. `taken` has the role of each column that cannot be one."""
    names = names_of(source)
    features = [feature.name for feature in model.features]
    parts = {names.get(column): role for column, role in taken.items()}
    renamed = {names.get(name) for name in features}
    others = [name for name in (*source.columns, *roles.ranks) if name not in renamed]
    dictated = [rule_parts(rule, [*others, *features], "--split")[0] for rule in rules]
    for name in dictated:
        if name in parts:
            raise OptionError(f"--split names {name!r}, which is the tree's {parts[name]}. Choose another column.")
    for feature in model.features:
        if feature.name in dictated and not _can_read(feature, source, roles):
            lacking = "--hierarchy again" if names.get(feature.column) else f"a source that has {feature.column!r}"
            raise OptionError(f"--split names {feature.name!r}, which needs {lacking}.")
    return dictated


def _names_to_grow_on(model: Model, source: Source, roles: Roles) -> list[str]:
    unused = [feature for feature in model.features if feature not in model.used_features]
    if absent := [feature.name for feature in unused if not _can_read(feature, source, roles)]:
        note(f"--grow cannot use {listed(absent)}: the column or its --hierarchy is absent.")
    return [feature.name for feature in model.features if feature.name not in absent]


def _can_read(feature: Feature, source: Source, roles: Roles) -> bool:
    is_rank = feature.name != feature.column and not feature.ancestors
    return feature.name in roles.ranks if is_rank else names_of(source).get(feature.column) is not None


def _declared_columns(source: Source, roles: Roles, columns: ColumnOptions) -> set[str | None]:
    """Those of which the options say how to read them."""
    hints = roles.hints
    with_codes = names_of(source).settings(columns.special, "--special")
    return {*hints.categorical, *hints.numeric, *hints.ordered, *hints.fold_case, *with_codes}


def _is_known(model: Model, feature: Feature, declared: Collection[str | None]) -> bool:
    """Whether the tree has stored all that is needed to read a feature. It keeps no levels of an unused category."""
    if feature in model.used_features:
        return True
    has_levels = feature.kind in (Kind.CATEGORY, Kind.BOOLEAN, Kind.ORDINAL)
    return feature.column not in declared and (bool(feature.levels) or not has_levels)


def _read_as_stored(
    model: Model, source: Source, rows: Rows, features: list[Feature], read: ReadOptions
) -> dict[str, Reading]:
    values = read_like(source, features, read)
    readings = {feature.name: Reading(feature, values[feature.name]) for feature in features}
    names = names_of(source)
    integers = {
        own.name: values[own.name]
        for own in features
        if own.kind is Kind.INTEGER
        and (read.unit or source.columns[names.find(own.column, "The tree")] is not Storage.INTEGER)
    }
    for name, span in rows.spans({name: _unless_bigint(value) for name, value in integers.items()}).items():
        feature = replace(readings[name].feature, kind=Kind.NUMBER) if span.rows else readings[name].feature
        readings[name] = Reading(feature, cast(values[name], Type.DOUBLE if span.rows else Type.BIGINT))
    categories = {feature.name: values[feature.name] for feature in features if not feature.kind.is_ordered}
    branches = [node.branch for member in model.members for node in member.nodes if node.branch]
    for name, found in rows.value_counts(categories).items():
        if not found.is_complete:
            raise LimitError(f"{name!r} has more than {MAX_LEVELS:,} levels in {source.label}, which is the limit.")
        feature = readings[name].feature
        in_rules = (level for branch in branches if branch.feature == name for level in branch.levels)
        levels = in_order({*feature.levels, *in_rules, *found.counts})
        readings[name] = Reading(replace(feature, levels=levels), values[name], found.counts)
    return readings


def _unless_bigint(value: Expr) -> Expr:
    """NULL unless the value has decimals or is too large for a BIGINT."""
    double = cast(value, Type.DOUBLE)
    misfits = [apply(exp.GT, exp.Abs(this=double), _LARGEST_BIGINT), apply(exp.NEQ, double, exp.Floor(this=double))]
    return case([(any_of(misfits), literal(1))])


def _read_anew(
    model: Model,
    source: Source,
    rows: Rows,
    roles: Roles,
    wanted: Collection[str],
    columns: ColumnOptions,
    read: ReadOptions,
) -> dict[str, Reading]:
    """Columns as `fit` would read them, given what the tree recalls of them: their kind, markers and special codes."""
    names, hints, conventions = names_of(source), roles.hints, Conventions.of(source, read)
    here = {name: name if name in roles.ranks else names.find(name, "The tree") for name in wanted}
    stored = {here[feature.name]: feature for feature in model.features if feature.name in here}
    conventions = conventions.keeping({name: own.special_codes for name, own in stored.items()})
    categories = {name for name, own in stored.items() if own.kind is Kind.CATEGORY} - {*hints.numeric, *hints.ordered}
    hints = replace(hints, categorical={*hints.categorical, *categories}, needed=set(here.values()))
    # A marker that every column had in training was given for all columns.
    markers = [set(feature.missing_markers) for feature in (*model.features, model.target)]
    na = {**conventions.na, None: (*conventions.na.get(None, ()), *sorted(set.intersection(*markers) - {TEXT_MARKER}))}
    na |= {
        name: (*own.missing_markers, *na.get(name, ()))
        for name, own in stored.items()
        if own.from_text or own.missing_markers
    }
    reader, conventions = partial(read_features, source, rows, replace(roles, hints=hints)), replace(conventions, na=na)
    codes = {
        name: given
        for name, given in given_codes(names, columns.special, list(source.columns)).items()
        if name in here.values()
    }
    found = reader([name for name in here.values() if name not in codes], conventions)
    for name, reading in read_with_codes(codes, reader, conventions).readings.items():
        found[name] = replace(reading, value=training_value(reading.feature))
    readings = {}
    for name, column in here.items():
        if problem := found[column].problem:
            raise DataError(problem)
        feature = replace(found[column].feature, name=name)
        if column in stored and column not in codes and stored[column].kind is feature.kind:
            feature = replace(feature, special_codes=stored[column].special_codes)
        readings[name] = replace(found[column], feature=feature)
    tell_changes({name: reading for name, reading in readings.items() if here[name] not in stored})
    return readings
