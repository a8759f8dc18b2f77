"""What each column means: its kind, its missing markers, and how its values are written."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from sqltree.data.dataset import Source
from sqltree.data.names import listed
from sqltree.data.orders import in_declared_order
from sqltree.data.parsing import (
    Conventions,
    Parsed,
    are_numbers,
    as_dates,
    as_numbers,
    as_times,
    century_doubt,
    narrowed,
    parse_columns,
    present_values,
)
from sqltree.data.survey import HEAD_ROWS, ID_ROWS, ID_SHARE, Rows, Span, ValueCounts
from sqltree.data.text_formats import time_kind
from sqltree.features.bands import bands_in_order
from sqltree.features.feature import Feature, Kind, Storage
from sqltree.features.notation import LONG_INTEGER, NUMBER_MARKERS, PLAIN_NUMBER, in_order, trimmed
from sqltree.features.spellings import are_initials, is_word, variants
from sqltree.limits import MAX_LEVELS
from sqltree.sql.expressions import Expr, Type, apply, case, cast, column, literal, not_null
from sqltree.sql.values import NUMERIC, as_text, exact_text, feature_value

_KINDS = {
    Storage.INTEGER: Kind.INTEGER,
    Storage.FLOAT: Kind.NUMBER,
    Storage.FLOAT32: Kind.NUMBER,
    Storage.DECIMAL: Kind.NUMBER,
    Storage.BOOLEAN: Kind.BOOLEAN,
    Storage.DATE: Kind.DATE,
    Storage.TIMESTAMP: Kind.TIMESTAMP,
    Storage.TIMESTAMP_TZ: Kind.TIMESTAMP,
    Storage.TIME: Kind.TIME,
    Storage.DURATION: Kind.DURATION,
}
_ID_SPREAD = 1.5
"""Distinct integers are nearly consecutive if their range is at most this many times their count."""

EMPTY = "empty"
ID = "an id or free text"
TOO_MANY_LEVELS = f"over {MAX_LEVELS:,} levels"
UNSUPPORTED = "not a number, date, boolean or text"


@dataclass(frozen=True)
class ColumnHints:
    """What the user said about particular columns."""

    categorical: Collection[str] = ()
    numeric: Collection[str] = ()
    fold_case: Collection[str] = ()
    needed: Collection[str] = ()
    """Columns to read in full even if they look like ids."""
    ordered: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The levels of a column, lowest first."""


@dataclass(frozen=True)
class Reading:
    feature: Feature
    value: Expr
    counts: Mapping[str, int] = field(default_factory=dict)
    """Rows of each level."""
    unfit: str | None = None
    """Why it makes no feature."""
    problem: str | None = None
    """Why it cannot be read until the user settles something."""
    has_marker: bool = False
    """A column of words in which NA was taken for missing."""
    notes: tuple[str, ...] = ()
    largest: int | None = None
    """For whole numbers that were all looked at, the greatest distance of one from 0."""


def read_columns(
    source: Source, rows: Rows, names: Sequence[str], conventions: Conventions, hints: ColumnHints
) -> dict[str, Reading]:
    declared = {name: levels for name, levels in source.orders.items() if name not in hints.numeric}
    orders, unordered = {**declared, **hints.ordered}, hints.categorical
    hints = replace(hints, categorical={*unordered, *orders})
    features = {name: plain_feature(source, name, conventions, hints) for name in names}
    texts = {name: feature for name, feature in features.items() if not feature.kind.is_ordered}
    numbers = {name: feature for name, feature in features.items() if feature.kind.is_ordered}
    readings = _read_texts(rows, texts, conventions, hints) | _read_typed(rows, numbers, hints)
    return {name: readings[name] if name in unordered else _ordinal(readings[name], orders.get(name)) for name in names}


def _ordinal(reading: Reading, order: Sequence[str] | None) -> Reading:
    """A category as an ordinal feature, if its levels have a declared order or are bands. Else as it is."""
    if reading.feature.kind is not Kind.CATEGORY or reading.unfit:
        return reading
    order = order or bands_in_order(reading.feature.levels)
    if not order:
        return reading
    feature, problem = in_declared_order(reading.feature, order)
    return replace(reading, feature=feature, value=training_value(feature), problem=problem)


def plain_feature(source: Source, name: str, conventions: Conventions, hints: ColumnHints) -> Feature:
    """The column as its type alone describes it."""
    storage = source.columns[name]
    kind = _KINDS.get(storage, Kind.CATEGORY)
    is_factor = name in source.factors and name not in hints.numeric
    if kind.is_ordered and (is_factor or name in hints.categorical or conventions.has_date_digits(name, storage)):
        kind = Kind.CATEGORY
    elif name in hints.numeric and kind is Kind.BOOLEAN:
        kind = Kind.INTEGER
    markers = conventions.markers(name, is_words=storage is Storage.TEXT)
    value_labels = tuple(source.labels.levels.get(name, {}).items())
    return Feature(name, kind, name, storage, source.from_text, missing_markers=markers, value_labels=value_labels)


def training_value(feature: Feature) -> Expr:
    value = feature_value(feature, column(feature.column), feature.storage, is_surveyed=True)
    is_inexact = feature.kind is Kind.INTEGER and feature.storage in (Storage.TEXT, Storage.DECIMAL)
    return cast(value, Type.BIGINT) if is_inexact else value


def written_value(reading: Reading) -> Expr:
    """The column as the source writes it, but NULL wherever the feature is missing."""
    return case([(not_null(reading.value), column(reading.feature.column))])


def _read_typed(rows: Rows, features: Mapping[str, Feature], hints: ColumnHints) -> dict[str, Reading]:
    decimals = {name: feature for name, feature in features.items() if feature.storage is Storage.DECIMAL}
    features = {**features, **{name: replace(decimals[name], kind=Kind.INTEGER) for name in _whole(rows, decimals)}}
    readings = {name: Reading(feature, training_value(feature)) for name, feature in features.items()}
    integers = {name: reading.value for name, reading in readings.items() if reading.feature.kind is Kind.INTEGER}
    spans = rows.head().distinct_spans(integers)
    if rows.size > HEAD_ROWS:
        # The first rows clear most columns: by a repeat, or by a range too wide for the whole table to fill.
        suspects = [name for name, span in spans.items() if not span.rows or _is_consecutive(span, rows.size)]
        spans |= rows.distinct_spans({name: integers[name] for name in suspects if name not in hints.needed})
    for name, span in spans.items():
        if name not in hints.needed and name not in hints.numeric:
            is_id = span.rows >= ID_ROWS and _is_consecutive(span, span.rows)
            readings[name] = replace(readings[name], unfit=ID if is_id else None if span.rows else EMPTY)
        largest = max(-span.least, span.greatest) if span.rows else 0
        if rows.size <= HEAD_ROWS:
            readings[name] = replace(readings[name], largest=largest)
        if features[name].from_text and largest > 2**50:
            readings[name] = replace(readings[name], feature=replace(features[name], text_format=LONG_INTEGER))
    return readings


def _is_consecutive(span: Span, rows: int) -> bool:
    return bool(span.distinct == span.rows and span.greatest - span.least < _ID_SPREAD * rows)


def _whole(rows: Rows, decimals: Mapping[str, Feature]) -> list[str]:
    """The DECIMAL columns that a BIGINT holds exactly, as it does a warehouse's NUMBER(38, 0)."""

    def misfit(name: str) -> Expr:
        stored = column(name)
        too_large = apply(exp.GT, exp.Abs(this=cast(stored, Type.DOUBLE)), 9.2e18)
        return case([(too_large, literal(1)), (apply(exp.NEQ, stored, exp.Round(this=stored)), literal(1))])

    names = list(decimals)
    for part in [rows.head(), rows] if rows.size > HEAD_ROWS else [rows]:
        names = [name for name, span in part.spans({name: misfit(name) for name in names}).items() if not span.rows]
    return names


def _read_texts(
    rows: Rows, features: Mapping[str, Feature], conventions: Conventions, hints: ColumnHints
) -> dict[str, Reading]:
    unsupported = {
        name: Reading(feature, training_value(feature), unfit=UNSUPPORTED)
        for name, feature in features.items()
        if feature.storage is Storage.OTHER and name not in hints.categorical and name not in hints.needed
    }
    stored = {
        name: exact_text(column(name)) if feature.storage is Storage.TEXT else training_value(feature)
        for name, feature in features.items()
        if name not in unsupported
    }
    # A text file's numbers and dates are judged by all their values. A warehouse keeps its ids to itself.
    in_full = {
        name for name in stored if conventions.may_be_numbers(name) or name in hints.needed or name in hints.categorical
    }
    value_counts = rows.value_counts({name: value for name, value in stored.items() if name in in_full})
    others = {name: value for name, value in stored.items() if name not in in_full}
    value_counts |= rows.value_counts(others, ids_too=False)
    undecided = [
        name
        for name in stored
        if name not in hints.categorical
        and (features[name].storage is Storage.TEXT or conventions.has_date_digits(name, features[name].storage))
    ]
    parsed = _parsed(rows, {name: features[name] for name in undecided}, value_counts, conventions, hints)
    return unsupported | {
        name: _parsed_reading(parsed[name], value_counts[name], conventions, hints)
        if name in parsed
        else _category(features[name], value_counts[name], hints)
        for name in stored
    }


def _parsed(
    rows: Rows,
    features: Mapping[str, Feature],
    value_counts: Mapping[str, ValueCounts],
    conventions: Conventions,
    hints: ColumnHints,
) -> dict[str, Parsed]:
    def propose(feature: Feature, values: Counter[str]) -> list[Parsed]:
        if feature.name not in hints.numeric and (dates := as_dates(feature, values, conventions)):
            return dates
        if feature.name not in hints.numeric and (kind := time_kind(values)):
            return [as_times(replace(feature, kind=kind), values)]
        if feature.name in hints.numeric or (conventions.may_be_numbers(feature.name) and are_numbers(values)):
            return [as_numbers(replace(feature, kind=Kind.NUMBER), values, conventions)]
        return []

    incomplete = {name: as_text(column(name)) for name in features if not value_counts[name].is_complete}
    heads = rows.head().value_counts(incomplete)
    samples = {name: value_counts[name].counts | heads.get(name, ValueCounts()).counts for name in features}
    unmarked = {
        name: replace(feature, missing_markers=conventions.given_markers(name)) for name, feature in features.items()
    }
    return parse_columns(rows, unmarked, samples, propose)


def _parsed_reading(parsed: Parsed, seen: ValueCounts, conventions: Conventions, hints: ColumnHints) -> Reading:
    feature, notes = parsed.feature, []
    if feature.kind is Kind.NUMBER and seen.is_complete:
        feature = narrowed(feature, seen.counts)
    as_codes = f"If the column holds codes, give --categorical {shlex.quote(feature.name)}."
    problem = parsed.problem("" if feature.name in hints.numeric else as_codes)
    problem = problem or century_doubt(feature, parsed.sample, conventions, is_known=False)
    if "%y" in (feature.text_format or "") and not problem:
        notes.append(f"{feature.name!r} has years of two digits, which were read as 1969 to 2068.")
    if feature.kind is Kind.DURATION and (short := [text for text in parsed.sample if text.count(":") == 1]):
        notes.append(f"In {feature.name!r}, a duration like {short[-1]!r} was read as hours and minutes.")
    is_open = feature.kind is Kind.INTEGER and feature.name not in hints.needed and feature.name not in hints.numeric
    is_id = is_open and not problem and _are_serial_numbers(present_values(feature, seen.counts))
    return Reading(feature, training_value(feature), unfit=ID if is_id else None, problem=problem, notes=tuple(notes))


def _are_serial_numbers(texts: Counter[str]) -> bool:
    if texts.total() < ID_ROWS or len(texts) < texts.total():
        return False
    numbers = {int(re.sub(r"[^-0-9]", "", text)) for text in texts}
    return _is_consecutive(Span(len(texts), min(numbers), max(numbers), len(numbers)), len(texts))


def _category(feature: Feature, seen: ValueCounts, hints: ColumnHints) -> Reading:
    name = feature.name
    if not seen.is_complete:
        return Reading(feature, training_value(feature), unfit=TOO_MANY_LEVELS if seen.distinct > MAX_LEVELS else ID)
    counts = _present(feature, seen.counts)
    has_marker = feature.from_text and "NA" in feature.missing_markers and "NA" in map(trimmed, seen.counts)
    words, notes = {level.lower() for level in counts}, list[str]()
    if feature.storage is Storage.TEXT and feature.from_text and words and words <= {"true", "false"}:
        feature, spellings = replace(feature, kind=Kind.BOOLEAN), {level: level.lower() for level in counts}
    else:
        spellings, notes = _merged(feature, counts, asked=name in hints.fold_case)
        feature = replace(feature, spellings=tuple(sorted(spellings.items())))
    levels: Counter[str] = Counter()
    for level, count in counts.items():
        levels[spellings.get(level, level)] += count
    feature = replace(feature, levels=in_order(levels))
    is_id = name not in hints.needed and name not in hints.categorical and _is_id(levels)
    # Where trimming and markers would change nothing, every later scan is spared them.
    is_clean = feature.kind is Kind.CATEGORY and feature.storage is Storage.TEXT and levels == Counter(seen.counts)
    return Reading(
        feature,
        exact_text(column(name)) if is_clean else training_value(feature),
        levels,
        unfit=ID if is_id else None if levels else EMPTY,
        has_marker=has_marker and feature.kind is Kind.CATEGORY,
        notes=(*notes, *_doubts(feature, hints)),
    )


def _is_id(levels: Counter[str]) -> bool:
    return levels.total() >= ID_ROWS and len(levels) > ID_SHARE * levels.total()


def _present(feature: Feature, stored: Mapping[str, int]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for text, count in stored.items():
        counts[trimmed(text) if feature.from_text else text] += count
    for marker in (*feature.missing_markers, *([""] if feature.from_text else [])):
        del counts[marker]
    return counts


def _merged(feature: Feature, counts: Mapping[str, int], asked: bool) -> tuple[dict[str, str], list[str]]:
    """The level that each other spelling is merged into, and what to tell the user."""
    groups = variants(counts) if asked or feature.from_text else []
    asked = asked or are_initials(counts)
    codes = [] if asked else [group for group in groups if not is_word(group)]
    words = groups if len(codes) <= len(groups) / 2 else []
    words = [group for group in words if asked or is_word(group)]
    notes = []
    if words:
        merges = "; ".join(f"{listed(group[1:])} as {listed(group[:1])}" for group in words[:3])
        notes.append(f"In {feature.name!r}, spellings that differ only in case or spacing are one level: {merges}.")
    if codes:
        notes.append(
            f"In {feature.name!r}, {listed(codes[0])} differ only in case, and were kept apart as codes. "
            f"If they are one level, give --fold-case {feature.name!r}."
        )
    return {spelling: group[0] for group in words for spelling in group[1:]}, notes


def _doubts(feature: Feature, hints: ColumnHints) -> list[str]:
    name, levels = feature.name, feature.levels
    if feature.storage in NUMERIC or name in hints.categorical or feature.value_labels:
        return []
    if len(levels) > 20 and sum(bool(PLAIN_NUMBER.fullmatch(level)) for level in levels) > 0.8 * len(levels):
        cause = "has numbers written as codes, like 007" if feature.from_text else "holds numbers as text"
        return [f"{name!r} {cause}, so it is a category. To split it in order, give --numeric {name!r}."]
    markers = [
        level for level in levels if feature.from_text and level in NUMBER_MARKERS and level not in ("NA", "None")
    ]
    return [f"In {name!r}, {text!r} is a level. If it means missing, give --na {text!r}." for text in markers[:1]]
