"""Numbers and dates that are stored as text. A sample proposes a format, and the database checks it on every row."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from sqltree.data.dataset import Source
from sqltree.data.names import listed, names_of
from sqltree.data.survey import Rows, ValueCounts
from sqltree.data.text_formats import (
    DAY_ORDERS,
    FEW_LEVELS,
    NUMBER_PATTERNS,
    clashing_units,
    clashing_zones,
    date_formats,
    date_kind,
    has_far_future_year,
    has_unclear_century,
    is_code,
    is_qualified,
    measurement_share,
    number_format,
    time_format,
)
from sqltree.errors import OptionError
from sqltree.features.durations import stored_duration, time_of_day
from sqltree.features.feature import Feature, Kind, Storage
from sqltree.features.notation import (
    LONG_INTEGER,
    NUMBER_MARKERS,
    TEXT_MARKER,
    NumberFormat,
    trimmed,
)
from sqltree.options.data_options import ReadOptions
from sqltree.sql.expressions import (
    Expr,
    all_of,
    case,
    column,
    negated,
)
from sqltree.sql.values import trimmed_text
from sqltree.sql.values.strays import is_marker, is_unreadable

_NOUNS = {
    Kind.NUMBER: "numbers",
    Kind.INTEGER: "numbers",
    Kind.DATE: "dates",
    Kind.TIMESTAMP: "dates",
    Kind.TIME: "times of day",
    Kind.DURATION: "durations",
    Kind.BOOLEAN: "true or false",
}
_DAY_NUMBER = re.compile(r"[1-6][0-9]{4}(?:\.[0-9]+)?")
"""How a spreadsheet shows a date from 1927 to 2091 in a cell that is not formatted as one."""


@dataclass(frozen=True)
class Conventions:
    """What --na, --decimal and --date-format say about one source."""

    from_text: bool
    na: Mapping[str | None, Sequence[str]]
    date_formats: Mapping[str | None, Sequence[str]]
    decimal: str | None
    usual_decimal: str | None
    part_numbers: Collection[str]
    is_converted: bool
    declared_missing: Mapping[str, Sequence[str]]
    """What the source itself declares to be missing, by column."""

    @classmethod
    def of(cls, source: Source, read: ReadOptions) -> Self:
        names = names_of(source)
        formats = names.settings(read.date_format, "--date-format")
        for written in (written for given in formats.values() for written in given):
            if written not in DAY_ORDERS and not re.fullmatch("[^%]*(?:%[YymdbBHIMSfpaA][^%]*)+", written):
                raise OptionError(
                    f"--date-format cannot be {written!r}. "
                    "Give dmy, mdy, or a format like %d/%m/%Y made of %Y %y %m %d %b %B %H %I %M %S %f %p %a %A."
                )
        return cls(
            source.from_text,
            names.settings(read.na, "--na"),
            formats,
            read.decimal,
            source.decimal,
            source.part_numbers,
            source.is_converted,
            {
                name: (*source.missing_codes.get(name, ()), *source.missing_markers.get(name, ()))
                for name in (*source.missing_codes, *source.missing_markers)
            },
        )

    def keeping(self, codes: Mapping[str, Collection[str]]) -> Self:
        """With these values kept, although the source declares them to be missing."""
        declared = {
            name: [marker for marker in self.declared_missing.get(name, ()) if marker not in kept]
            for name, kept in codes.items()
        }
        return replace(self, declared_missing={**self.declared_missing, **declared})

    def may_be_numbers(self, name: str) -> bool:
        """Whether a column of text may hold numbers. A typed source's text is taken at its word."""
        return self.from_text or name in self.part_numbers

    def given_markers(self, name: str) -> tuple[str, ...]:
        given = (*self.na.get(None, ()), *self.na.get(name, ()), *self.declared_missing.get(name, ()))
        return tuple(dict.fromkeys(filter(None, map(trimmed, given)) if self.from_text else given))

    def markers(self, name: str, is_words: bool) -> tuple[str, ...]:
        """Those to store with the feature. In numbers and dates, the usual ones need no list: they do not parse."""
        usual = (TEXT_MARKER,) if is_words and self.from_text and name not in self.na else ()
        return tuple(dict.fromkeys((*usual, *self.given_markers(name))))

    def has_date_digits(self, name: str, storage: Storage) -> bool:
        """Whether it was said of a column of integers that they are dates, like 20240301."""
        return storage is Storage.INTEGER and name in self.date_formats

    def date_format(self, name: str) -> str | None:
        return [None, *self.date_formats.get(None, ()), *self.date_formats.get(name, ())][-1]


@dataclass(frozen=True)
class Parsed:
    """One way to read a column."""

    feature: Feature
    stray: str | None = None
    """A value that does not fit."""
    doubt: str | None = None
    """Why another way fits as well, and the option that chooses."""
    sample: Collection[str] = ()
    """The values from which it was proposed."""

    def problem(self, remedy: str) -> str | None:
        """`remedy` is a way out besides mending the value and calling it missing."""
        if self.stray is None:
            return self.doubt
        name, noun, other = self.feature.column, _NOUNS[self.feature.kind], ""
        if noun == "dates" and _DAY_NUMBER.fullmatch(self.stray):
            other = " It may be a spreadsheet's day number: format those cells as dates, and save again."
        elif noun == "dates":
            other = " --date-format says how dates are written."
        marker = shlex.quote(f"{name}={self.stray[:60]}")
        return (
            f"Column {name!r} should hold {noun}, but has {listed([self.stray])}. "
            f"Correct that value, or give --na {marker} if it means missing.{other} {remedy}"
        ).rstrip()


Proposer = Callable[[Feature, Counter[str]], list[Parsed]]
"""From a column and some of its present values to the ways it might be read; none if it is plain text."""


def parse_columns(
    rows: Rows, features: Mapping[str, Feature], samples: Mapping[str, Mapping[str, int]], propose: Proposer
) -> dict[str, Parsed]:
    """How to read each column for which a way is proposed, checked against all rows."""
    parsed, unseen = _attempt(rows, features, samples, propose)
    # A value beyond the sample may fit a wider format, as 1,234 does after 999.
    wider = {name: {**samples[name], **strays} for name, strays in unseen.items()}
    return parsed | _attempt(rows, {name: features[name] for name in wider}, wider, propose)[0]


def _attempt(
    rows: Rows, features: Mapping[str, Feature], samples: Mapping[str, Mapping[str, int]], propose: Proposer
) -> tuple[dict[str, Parsed], dict[str, dict[str, int]]]:
    values = {name: present_values(feature, samples[name]) for name, feature in features.items()}
    ways = {name: propose(feature, values[name]) for name, feature in features.items()}
    checks = {
        f"{index} {name}": _stray(way.feature)
        for name, proposed in ways.items()
        for index, way in enumerate(proposed)
        if way.stray is None and way.doubt is None
    }
    strays = rows.value_counts(checks, most=100)
    parsed, unseen = {}, {}
    for name, proposed in ways.items():
        value_counts = [strays.get(f"{index} {name}", ValueCounts()) for index in range(len(proposed))]
        fitting = [way for way, seen in zip(proposed, value_counts, strict=True) if not seen.rows]
        if fitting:
            parsed[name] = fitting[0] if len(fitting) == 1 else _between_dates(fitting, samples[name])
        elif proposed:
            way, seen = min(zip(proposed, value_counts, strict=True), key=lambda pair: pair[1].rows)
            parsed[name] = replace(way, stray=min(seen.counts))
            if not seen.counts.keys() <= samples[name].keys():
                unseen[name] = seen.counts
    return {name: replace(way, sample=values[name]) for name, way in parsed.items()}, unseen


def _stray(feature: Feature) -> Expr:
    """The column's text where it is neither missing nor readable."""
    stored = column(feature.column)
    is_stray = all_of([is_unreadable(feature, stored, feature.storage), negated(is_marker(feature, stored))])
    return case([(is_stray, trimmed_text(stored))])


def _between_dates(ways: Sequence[Parsed], sample: Mapping[str, int]) -> Parsed:
    feature = ways[0].feature
    if "%m" not in str(feature.text_format):
        return ways[0]
    example = listed(list(present_values(feature, sample))[-1:])
    doubt = (
        f"In column {feature.column!r}, a date like {example} may have the day "
        "or the month first. Give --date-format dmy or --date-format mdy."
    )
    return Parsed(feature, doubt=doubt)


def present_values(feature: Feature, sample: Mapping[str, int]) -> Counter[str]:
    values: Counter[str] = Counter()
    for text, count in sorted(sample.items()):
        values[trimmed(text)] += count
    for marker in ("", *NUMBER_MARKERS, *feature.missing_markers):
        del values[marker]
    return values


def are_numbers(values: Counter[str]) -> bool:
    """Whether a column is meant as numbers, even if some of its values are not."""
    numbers = [value for value in values if any(pattern.fullmatch(value) for pattern in NUMBER_PATTERNS.values())]
    if not values or any(map(is_code, numbers)):
        return False
    if len(numbers) >= 0.8 * len(values) or sum(values[value] for value in numbers) >= 0.95 * values.total():
        return True
    if 2 * len(numbers) >= len(values) == len(numbers) + sum(map(is_qualified, values)):
        return True
    return len(values) > FEW_LEVELS and measurement_share(values) >= 0.8


def as_numbers(feature: Feature, values: Collection[str], conventions: Conventions) -> Parsed:
    marks = [conventions.decimal] if conventions.decimal else list(NUMBER_PATTERNS)
    misfits = {mark: [value for value in values if not NUMBER_PATTERNS[mark].fullmatch(value)] for mark in marks}
    best = [mark for mark in marks if len(misfits[mark]) == min(map(len, misfits.values()))]
    marked = [value for value in values if "," in value or "." in value]
    mark = conventions.usual_decimal if marked and conventions.usual_decimal in best else best[0]
    if misfits[mark]:
        return Parsed(feature, stray=misfits[mark][0])
    feature = replace(feature, text_format=number_format(values, mark))
    if clash := clashing_units(values):
        doubt = (
            f"Column {feature.column!r} mixes units, as in {listed(clash)}. Write its values in one, or leave it out."
        )
        return Parsed(feature, doubt=doubt)
    unclear = [value for value in marked if "," in value and not value.lstrip("-").startswith(("$", "£"))]
    if len(best) > 1 and conventions.usual_decimal is None and unclear:
        doubt = (
            f"In column {feature.column!r}, the comma in {unclear[0]!r} may mark decimals or thousands. "
            "Give --decimal , if it marks decimals, or --decimal . if it does not."
        )
        return Parsed(feature, doubt=doubt)
    return Parsed(feature)


def as_dates(feature: Feature, values: Collection[str], conventions: Conventions) -> list[Parsed]:
    wanted = conventions.date_format(feature.column)
    formats = date_formats(list(values), wanted) if values else []
    if not formats and feature.column in conventions.date_formats:
        written = None if wanted in DAY_ORDERS else wanted
        formats = [(date_kind(written or ""), written)]
    doubt = None
    if clash := clashing_zones(values):
        doubt = (
            f"Column {feature.column!r} mixes times with and without a zone, as in {listed(clash)}. "
            "Write them all in one way, or leave it out."
        )
    return [Parsed(replace(feature, kind=kind, text_format=written), doubt=doubt) for kind, written in formats]


def century_doubt(feature: Feature, values: Collection[str], conventions: Conventions, is_known: bool) -> str | None:
    """Why years of two digits cannot be read as 1969 to 2068. `is_known` says that training read them so."""
    if "%y" not in (feature.text_format or ""):
        return None
    cause = f"Column {feature.column!r} has years of two digits, and their century cannot be told."
    if has_unclear_century(values):
        return f"{cause} Save them with four digits, or leave the column out with --exclude."
    is_confirmed = is_known or conventions.date_format(feature.column) == feature.text_format
    if has_far_future_year(values) and not is_confirmed:
        option = shlex.quote(f"{feature.column}={feature.text_format}")
        return f"{cause} Save them with four digits, or give --date-format {option} if they lie in 1969 to 2068."
    return None


def as_times(feature: Feature, values: Collection[str]) -> Parsed:
    """The column as times of day or as durations, whichever the feature's kind is."""
    read = time_of_day if feature.kind is Kind.TIME else stored_duration
    stray = next((value for value in values if read(value) is None), None)
    return Parsed(replace(feature, text_format=time_format(values) if feature.kind is Kind.TIME else None), stray)


def narrowed(feature: Feature, all_values: Mapping[str, int]) -> Feature:
    """A column of numbers as one of integers, if that is what it holds."""
    values = present_values(feature, all_values)
    decimal = NumberFormat.parse(feature.text_format).decimal if feature.text_format else "."
    digits = max((sum(map(str.isdigit, value)) for value in values), default=0)
    if set("".join(values)) & {decimal, "e", "E", "n"} or digits > (15 if feature.text_format else 19):
        return feature
    if digits == 19 and any(abs(int(value)) >= 2**63 for value in values):
        return feature
    return replace(feature, kind=Kind.INTEGER, text_format=LONG_INTEGER if digits > 15 else feature.text_format)
