"""A stored tree's features, read from a new source in whatever way that source writes them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from sqlglot import exp

from sqltree.data.dataset import Source
from sqltree.data.names import listed, names_of
from sqltree.data.orders import unplaced_levels
from sqltree.data.parsing import (
    Conventions,
    Parsed,
    are_numbers,
    as_dates,
    as_numbers,
    as_times,
    century_doubt,
    parse_columns,
)
from sqltree.data.recoding import over_original, recoded_source, recodings
from sqltree.data.survey import Rows
from sqltree.data.units import Converter
from sqltree.errors import DataError
from sqltree.features.bands import equivalent_band
from sqltree.features.durations import stored_duration
from sqltree.features.feature import Feature, Kind, Storage
from sqltree.features.notation import (
    LONG_INTEGER,
    NUMBER_MARKERS,
    TEXT_MARKER,
    WITH_OFFSET,
    NumberFormat,
    number_format_of,
    number_level,
)
from sqltree.features.spellings import finest_levels, levels_by_lower_case, lower_case
from sqltree.messages import note
from sqltree.options.data_options import ReadOptions
from sqltree.sql.expressions import Expr, case, column, negated, one_of
from sqltree.sql.values import NUMERIC, exact_text, feature_value, is_native, trimmed_text
from sqltree.sql.values.strays import checked_value

_NUMBERS = (Kind.NUMBER, Kind.INTEGER)
_WITH_LEVELS = (Kind.CATEGORY, Kind.ORDINAL)


def read_like(
    source: Source, features: Sequence[Feature], read: ReadOptions, *, for_later_rows: bool = False
) -> dict[str, Expr]:
    """The typed value of each feature over the source's relation, in the unit and time zone that the tree learnt.

    It reads a database's rows where numbers or dates are stored as text (the first few, then all at most twice),
    once for the spellings of words that were learnt from a text file, and once to check ordered levels.
    Labels are read as their codes where the tree learnt the codes, and the reverse.
    `for_later_rows` is for SQL that is kept: it then fails on a row, added later, that would have been refused here.
    """
    located = _located(source, features)
    if recoded := recodings(source, located):
        source = recoded_source(source, recoded, [feature.column for feature in located])
    values = _values(source, located, read, for_later_rows)
    return {name: over_original(value, recoded) for name, value in values.items()} if recoded else values


def _values(source: Source, features: Sequence[Feature], read: ReadOptions, for_later_rows: bool) -> dict[str, Expr]:
    conventions, rows = Conventions.of(source, read), Rows(source.engine, source.relation)
    converter = Converter(names_of(source), read, None if for_later_rows else source)
    trained = {feature.name: _marked(feature, source, conventions) for feature in features}
    parsed, surveyed = _reformatted(source, rows, trained, conventions), _respelled(source, rows, trained)

    def value_of(feature: Feature) -> Expr:
        stored, storage = column(feature.column), source.columns[feature.column]
        if for_later_rows:
            return checked_value(feature, stored, storage)
        return feature_value(feature, stored, storage, is_surveyed=feature.name in surveyed)

    here = trained | surveyed | parsed
    here |= _placed(rows, here, value_of)
    values = {}
    for name, feature in here.items():
        found = parsed.get(name) or _as_stored(feature, source.columns[feature.column])
        values[name] = converter.converted(trained[name], found, value_of(replace(feature, kind=found.kind)))
    return values


def value_by_type(feature: Feature, stored: Expr, storage: Storage, converter: Converter) -> Expr:
    """The feature's value in a column of this type, without a look at the rows: text is taken to be as in training.

    A DataError says why such a column cannot be read.
    """
    if feature.kind in _WITH_LEVELS:
        is_code = storage in NUMERIC and feature.storage is Storage.TEXT
        return checked_value(_with_spellings(feature, _as_numbers(feature) if is_code else {}), stored, storage)
    if not is_native(feature.kind, storage):
        return checked_value(
            replace(feature, text_format=WITH_OFFSET) if feature.is_in_utc else feature, stored, storage
        )
    found = _as_stored(feature, storage)
    return converter.converted(feature, found, feature_value(found, stored, storage))


def _as_stored(feature: Feature, storage: Storage) -> Feature:
    """What a typed column holds, which may be on another scale than the feature that reads it."""
    kind = feature.kind
    if kind is Kind.DATE and storage is Storage.TIMESTAMP_TZ:
        kind = Kind.TIMESTAMP
    elif kind in _NUMBERS and storage is Storage.DURATION:
        kind = Kind.DURATION
    elif kind is Kind.DURATION and storage in NUMERIC:
        kind = Kind.NUMBER
    return replace(feature, kind=kind, storage=storage, text_format=None)


def written_columns(source: Source, features: Iterable[Feature]) -> list[str]:
    """The columns of a text file whose values would change their meaning to the tree if read as plain numbers."""
    names = names_of(source)
    wanted = [
        names.get(feature.column)
        for feature in features
        if (feature.kind in _WITH_LEVELS and feature.storage is Storage.TEXT)
        or any(label in NUMBER_MARKERS for _, label in feature.value_labels)
        or (feature.kind in (Kind.DATE, Kind.TIMESTAMP) and feature.text_format)
        or (feature.kind in _NUMBERS and source.decimal is None and "." in number_format_of(feature.text_format).groups)
    ]
    return [name for name in wanted if name is not None and source.columns[name] is not Storage.TEXT]


def _located(source: Source, features: Sequence[Feature]) -> list[Feature]:
    names = names_of(source)
    absent = list(dict.fromkeys(feature.column for feature in features if names.get(feature.column) is None))
    if absent:
        raise DataError(
            f"The tree needs {listed(absent)}, which {source.label} does not have. "
            f"Rename a column, or add it empty if its values are unknown. {names.hint(absent[0])}"
        )
    found = {feature.column: names.find(feature.column, "The tree") for feature in features}
    for name, count in Counter(found.values()).items():
        if count > 1:
            alike = [wanted for wanted in found if found[wanted] == name]
            raise DataError(f"The tree needs {listed(alike)}, and {source.label} has only {name!r}. Add the other.")
    return [replace(feature, column=found[feature.column]) for feature in features]


def _marked(feature: Feature, source: Source, conventions: Conventions) -> Feature:
    """With this source's markers beside those of training. What was a level in training stays one."""
    is_words = feature.kind in _WITH_LEVELS and not feature.from_text and TEXT_MARKER not in known_texts(feature)
    kept = (*feature.levels, *feature.special_codes, *source.missing_markers.get(feature.column, ()))
    conventions = conventions.keeping({feature.column: kept})
    markers = (*feature.missing_markers, *conventions.markers(feature.column, is_words))
    if feature.column in conventions.na and feature.kind in _WITH_LEVELS:
        markers = tuple(marker for marker in markers if marker != TEXT_MARKER) + conventions.given_markers(
            feature.column
        )
    # Levels that have spaces around them can only be met untrimmed.
    is_trimmed = feature.from_text or (source.from_text and all(level == level.strip() for level in feature.levels))
    return replace(feature, from_text=is_trimmed, missing_markers=tuple(dict.fromkeys(markers)))


def _reformatted(
    source: Source, rows: Rows, features: Mapping[str, Feature], conventions: Conventions
) -> dict[str, Feature]:
    """The numbers, dates, times and booleans that this source does not store as such, each with its format here."""
    untyped = {
        name: replace(feature, storage=source.columns[feature.column])
        for name, feature in features.items()
        if not is_native(feature.kind, source.columns[feature.column])
    }
    texts = {name: trimmed_text(column(feature.column)) for name, feature in untyped.items()}
    samples = {name: seen.counts for name, seen in rows.head().value_counts(texts).items()}
    parsed = parse_columns(rows, untyped, samples, partial(_proposed, conventions))
    for name, way in parsed.items():
        had_short_years = "%y" in (features[name].text_format or "")
        if problem := way.problem("") or century_doubt(way.feature, way.sample, conventions, had_short_years):
            raise DataError(problem)
    return {name: way.feature for name, way in parsed.items()}


def _proposed(conventions: Conventions, feature: Feature, values: Counter[str]) -> list[Parsed]:
    """The ways in which a column with these values may hold the feature."""
    if not values:
        return [Parsed(feature)]
    # `10 days` would also pass for a number with a unit.
    if feature.kind is Kind.DURATION and are_numbers(values) and all(stored_duration(text) is None for text in values):
        feature = replace(feature, kind=Kind.NUMBER)
    if feature.kind in _NUMBERS:
        trained = number_format_of(feature.text_format)
        has_own_points = conventions.is_converted and not any("," in value for value in values)
        is_as_trained = trained != NumberFormat() and not has_own_points
        decimal = conventions.usual_decimal or (trained.decimal if is_as_trained else None)
        way = as_numbers(feature, values, replace(conventions, usual_decimal=decimal))
        if trained.decimal == decimal == "," and not way.problem("") and not set("".join(values)) & {",", "."}:
            # These values show no marks, so any others have those of training.
            found = number_format_of(way.feature.text_format)
            written = replace(found, decimal=",", groups=found.groups or trained.groups)
            return [Parsed(replace(feature, text_format=str(written)))]
        is_plain_integer = feature.kind is Kind.INTEGER and way.feature.text_format is None
        is_long = is_plain_integer and max(map(len, values), default=0) > 15
        return [replace(way, feature=replace(feature, text_format=LONG_INTEGER)) if is_long else way]
    if feature.kind in (Kind.TIME, Kind.DURATION):
        return [as_times(feature, values)]
    ways = [] if feature.kind is Kind.BOOLEAN else as_dates(feature, values, conventions)
    # A time with an offset has no date until its zone is known.
    ways = [
        way if way.feature.is_in_utc else replace(way, feature=replace(way.feature, kind=feature.kind)) for way in ways
    ]
    return [way for way in ways if way.feature == feature] or ways or [Parsed(feature)]


def _placed(rows: Rows, features: Mapping[str, Feature], value_of: Callable[[Feature], Expr]) -> dict[str, Feature]:
    """The ordinal features whose columns have new bands. Any other level outside the order is refused."""
    strays = {}
    for name, feature in features.items():
        if feature.kind is Kind.ORDINAL:
            level = value_of(replace(feature, kind=Kind.CATEGORY))
            strays[name] = case([(negated(one_of(level, feature.levels)), level)])
    placed = {}
    for name, seen in rows.value_counts(strays).items():
        feature = features[name]
        bands = {text: band for text in seen.counts if (band := equivalent_band(text, feature.levels))}
        if len(bands) < seen.distinct:
            unplaced = sorted(seen.counts.keys() - bands.keys() or seen.counts)
            raise DataError(unplaced_levels(feature, unplaced, "Correct it, or fit again with it in --ordered"))
        placed[name] = _with_spellings(feature, bands)
    return placed


def _with_spellings(feature: Feature, spellings: Mapping[str, str]) -> Feature:
    return replace(feature, spellings=(*feature.spellings, *spellings.items()))


def _respelled(source: Source, rows: Rows, features: Mapping[str, Feature]) -> dict[str, Feature]:
    """The categories whose spellings in this source are all known: 123 for 00123, or MALE for Male."""
    categories = {name: feature for name, feature in features.items() if feature.kind in _WITH_LEVELS}
    numbers = [name for name, feature in categories.items() if source.columns[feature.column] in NUMERIC]
    spellings = {name: _as_numbers(features[name]) for name in numbers if features[name].storage is Storage.TEXT}
    words = {
        name: levels_by_lower_case(feature)
        for name, feature in categories.items()
        if feature.from_text and name not in numbers
    }
    texts = {name: exp.Trim(this=exact_text(column(features[name].column))) for name in words if words[name]}
    spellings |= {
        name: _in_other_case(features[name], words[name], seen.counts)
        for name, seen in rows.value_counts(texts).items()
        if seen.is_complete
    }
    return {name: _with_spellings(features[name], pairs) for name, pairs in spellings.items()}


def known_texts(feature: Feature) -> set[str]:
    """All that the feature's own column is known to hold."""
    return {*finest_levels(feature), *feature.missing_markers, *dict(feature.spellings)}


def _as_numbers(feature: Feature) -> dict[str, str]:
    groups = defaultdict(list)
    for level in sorted(known_texts(feature)):
        if (number := number_level(level)) is not None:
            groups[number].append(level)
    for levels in groups.values():
        if len(levels) > 1:
            raise DataError(
                f"Column {feature.column!r} is stored as numbers, so the tree's levels {listed(levels)} "
                "cannot be told apart. Store it as text."
            )
    return {number: levels[0] for number, levels in groups.items() if number != levels[0]}


def _in_other_case(feature: Feature, levels: Mapping[str, str], texts: Iterable[str]) -> dict[str, str]:
    unknown = sorted(set(texts) - known_texts(feature))
    spellings = {text: levels[lower_case(text)] for text in unknown if lower_case(text) in levels}
    if spellings and not feature.ancestors:
        note(f"In {feature.column!r}, spellings like {listed(list(spellings))} were matched to levels in another case.")
    return spellings
