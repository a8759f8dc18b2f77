"""From a source and the options to labelled rows with typed features."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from sqltree.data.columns import ID, TOO_MANY_LEVELS, ColumnHints, Reading, read_columns
from sqltree.data.dataset import Dataset, Source
from sqltree.data.hierarchy import read_rank
from sqltree.data.names import listed, names_of
from sqltree.data.narrow_copy import narrow_copy
from sqltree.data.parsing import Conventions
from sqltree.data.roles import Roles, assign_roles
from sqltree.data.singletons import with_singleton_rows
from sqltree.data.special import declared_codes, given_codes, read_with_codes
from sqltree.data.survey import Rows
from sqltree.data.targets.reader import read_target
from sqltree.data.units import refuse_in_training
from sqltree.data.weights import read_weights, weight_columns
from sqltree.errors import DataError, LimitError, OptionError
from sqltree.features.feature import Kind, Storage
from sqltree.features.notation import number_level, trimmed
from sqltree.limits import MAX_LEVELS
from sqltree.masking import masked
from sqltree.messages import counted, note, progress
from sqltree.objectives.target_parts import TARGET
from sqltree.options.data_options import ColumnOptions, ReadOptions
from sqltree.sql.expressions import column
from sqltree.sql.values import as_text

_MOST_NOTES = 8
_NOUNS = {
    Kind.NUMBER: ("number", "numbers"),
    Kind.INTEGER: ("number", "numbers"),
    Kind.DATE: ("date", "dates"),
    Kind.TIMESTAMP: ("date", "dates"),
    Kind.TIME: ("time of day", "times of day"),
    Kind.DURATION: ("duration", "durations"),
    Kind.ORDINAL: ("ordered category", "ordered categories"),
    Kind.BOOLEAN: ("boolean", "booleans"),
    Kind.CATEGORY: ("category", "categories"),
}


def understand(
    source: Source,
    target: str | None,
    columns: ColumnOptions,
    read: ReadOptions,
    *,
    set_aside: Sequence[str] = (),
    scratch: ExitStack | None = None,
) -> Dataset:
    """`target` may be None if the schema names the class. The columns in `set_aside` are never features.

    With `scratch`, a table is scanned only once, into a narrow copy that lasts until that stack is closed.
    """
    refuse_in_training(read)
    progress("looking at the columns")
    weighted_by = weight_columns(source, columns)
    roles = assign_roles(source, target, columns, read, weighted_by, set_aside)
    if roles.target is None:
        raise OptionError("Name the column to predict with --target.")
    source.prefetch([*roles.candidates, *roles.target_columns.values(), *weighted_by.values(), *set_aside])
    source, conventions = with_codes_as_written(source, roles.hints.categorical), Conventions.of(source, read)
    surveyed = source
    # A few columns of a columnar source are quicker to read than to copy.
    if scratch is not None and source.engine.can_create and not source.is_columnar:
        surveyed = scratch.enter_context(narrow_copy(source, roles, weighted_by.values(), conventions))
    weights = read_weights(surveyed, columns, read)
    outcome = read_target(surveyed, roles.target_columns, weights, conventions, roles.hints, columns)
    if surveyed is not source:
        outcome = replace(outcome, counted=outcome.counted.in_source(source.relation))
    counted_rows = outcome.counted
    rows = Rows(source.engine, counted_rows.relation, counted_rows.stored_rows, counted_rows.narrow, surveyed.columns)
    codes = given_codes(names_of(source), columns.special, roles.candidates)
    declared = declared_codes(source, roles.candidates, conventions)
    special = read_with_codes(codes, partial(read_features, source, rows, roles), conventions, declared)
    others = [name for name in roles.candidates if name not in special.readings]
    plain = read_features(source, rows, roles, others, conventions)
    readings = {name: plain.get(name) or special.readings[name] for name in roles.candidates}
    _refuse_problems(readings, roles.hints)
    used = {name: reading for name, reading in readings.items() if reading.unfit is None}
    _tell(readings, rows.size)
    if coded := [name for name in declared if name in used and used[name].feature.special_codes]:
        note(
            f"The missing codes that the file declares in {listed(coded)} are kept apart, as by --special. "
            "--na COL=CODE makes one plainly missing.",
            routine=True,
        )
    if not used:
        raise DataError(
            f"{source.label} has no column left to predict {roles.target!r} from. "
            "Name some with --features; `sqltree describe` says why each is not used."
        )
    fields = {name: field for name, field in roles.fields.items() if name in used}
    return Dataset(
        source=source,
        outcome=outcome,
        features=with_singleton_rows(rows, used, weights.frequency),
        values={name: reading.value for name, reading in used.items()} | {roles.target: outcome.values[TARGET]},
        levels={name: reading.feature.levels for name, reading in used.items() if not reading.feature.kind.is_ordered},
        weight_column=weights.columns.get("--weight"),
        frequency_column=weights.columns.get("--frequency"),
        where=read.where and masked(read.where),
        grids={name: field.grid for name, field in fields.items() if field.grid and used[name].feature.kind.is_ordered},
        max_segments={name: field.max_segments for name, field in fields.items()},
        code_positions=special.code_positions,
        largest={name: reading.largest for name, reading in used.items() if reading.largest is not None},
    )


def read_features(
    source: Source, rows: Rows, roles: Roles, names: Sequence[str], conventions: Conventions
) -> dict[str, Reading]:
    """`names` may include ranks of a hierarchy."""
    own = list(dict.fromkeys(roles.ranks[name].column if name in roles.ranks else name for name in names))
    readings = read_columns(source, rows, own, conventions, roles.hints)
    return {
        name: read_rank(name, roles.ranks[name], readings[roles.ranks[name].column])
        if name in roles.ranks
        else readings[name]
        for name in names
    }


def with_codes_as_written(source: Source, categorical: Collection[str]) -> Source:
    """A text file read again where numbers would merge two codes, such as 250.1 and 250.10."""
    decimals = [name for name in categorical if source.columns[name] is Storage.FLOAT]
    if source.as_written is None or not decimals:
        return source
    written = source.as_written(decimals)
    value_counts = Rows(written.engine, written.relation).value_counts(
        {name: as_text(column(name)) for name in decimals}
    )
    codes = []
    for name, seen in value_counts.items():
        numbers = [number for text in set(map(trimmed, seen.counts)) if "." in (number := number_level(text) or "")]
        codes += [name] * (len(set(numbers)) < len(numbers))
    return written if codes == decimals else source.as_written(codes) if codes else source


def _refuse_problems(readings: Mapping[str, Reading], hints: ColumnHints) -> None:
    problems = [(name, reading.problem) for name, reading in readings.items() if reading.problem]
    if problems:
        others = [name for name, _ in problems[1:]]
        more = f"\n{listed(others)} cannot be read either; `sqltree describe` says why." if others else ""
        raise DataError(f"{problems[0][1]}{more}")
    for name, reading in readings.items():
        if reading.unfit == TOO_MANY_LEVELS and name in hints.needed:
            raise LimitError(
                f"{name!r} has more than {MAX_LEVELS:,} levels, which is the limit. "
                "Take it out of --features, or group its levels with --hierarchy."
            )


def _tell(readings: Mapping[str, Reading], rows: int) -> None:
    kinds = Counter(_NOUNS[reading.feature.kind] for reading in readings.values() if reading.unfit is None)
    if kinds:
        features = ", ".join(counted(count, *nouns) for nouns, count in kinds.most_common())
        note(f"Read {counted(rows, 'row')}. Features: {features}. `sqltree describe` shows each column.", routine=True)
    unfit = defaultdict(list)
    for name, reading in readings.items():
        if reading.unfit:
            unfit[reading.unfit].append(name)
    for reason, names in unfit.items():
        note(f"Not used ({reason}): {listed(names)}." + (" To use one, name it in --features." if reason == ID else ""))
    tell_changes({name: reading for name, reading in readings.items() if reading.unfit is None})


def tell_changes(readings: Mapping[str, Reading]) -> None:
    """Note where a column's values were not taken as they stand."""
    if marked := [name for name, reading in readings.items() if reading.has_marker]:
        note(f"NA was read as missing in {listed(marked)}. Where it is a level, give --na COL= to keep it.")
    notes = [text for reading in readings.values() for text in reading.notes]
    for text in notes[:_MOST_NOTES]:
        note(text)
    if len(notes) > _MOST_NOTES:
        note(f"There are {counted(len(notes) - _MOST_NOTES, 'more such note')}; `sqltree describe` lists them all.")
