"""The one reader of the target, for training rows and for new rows on which a stored model is checked.

To add a kind of target, write its `Target` and the function that reads it, list that function in `_READERS`, and
choose it in `read_target`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from sqlglot import exp

from sqltree.data.columns import TOO_MANY_LEVELS, ColumnHints, Reading, plain_feature, read_columns, training_value
from sqltree.data.dataset import Source
from sqltree.data.lengths_of_time import length_of_time
from sqltree.data.names import listed
from sqltree.data.parsing import Conventions
from sqltree.data.survey import HEAD_ROWS, Rows
from sqltree.data.targets.base import Target
from sqltree.data.targets.classes import ADVICE, class_groups, note_stray_classes, read_classes
from sqltree.data.targets.numbers import read_number
from sqltree.data.targets.rates import read_rate
from sqltree.data.targets.survival import read_survival
from sqltree.data.targets.target_columns import TargetColumns
from sqltree.data.text_formats import is_code
from sqltree.data.weights import Weights
from sqltree.errors import DataError, OptionError
from sqltree.features.feature import Feature, Kind, Storage
from sqltree.features.notation import number_level
from sqltree.messages import counted, note
from sqltree.objectives.base import Objective
from sqltree.objectives.classes import Classes
from sqltree.objectives.rate import Rate
from sqltree.objectives.squared_error import SquaredError
from sqltree.objectives.survival.objective import Survival
from sqltree.objectives.target_parts import EXPOSURE, TARGET, TIME
from sqltree.options.data_options import TargetOptions
from sqltree.sql.expressions import Expr, column, select
from sqltree.sql.values import feature_value

MOST_NUMBERS_AS_CLASSES = 20

_READERS: dict[str, Callable[[TargetColumns], Target]] = {
    Classes.name: read_classes,
    SquaredError.name: read_number,
    Rate.name: read_rate,
    Survival.name: read_survival,
}
_NUMBERS = (Kind.NUMBER, Kind.INTEGER)


def read_target(
    source: Source,
    names: Mapping[str, str],
    weights: Weights,
    conventions: Conventions,
    hints: ColumnHints,
    options: TargetOptions,
) -> Target:
    """The target of training rows. `names` has the column of each role."""
    reader = _ColumnReader(source, weights, conventions, hints, options)
    if EXPOSURE in names:
        events, exposure = reader.as_count(names[TARGET]), reader.as_number(names[EXPOSURE], EXPOSURE)
        return read_rate(reader.columns({TARGET: events, EXPOSURE: exposure}))
    name = names[TARGET]
    if TIME in names:
        return read_survival(reader.columns({TARGET: reader.as_events(name), TIME: reader.as_time(names[TIME])}))
    if name in hints.numeric or reader.starts_with_many_decimals(name):
        return read_number(reader.columns({TARGET: reader.as_number(name, TARGET)}))
    return _classes_or_number(reader, name)


def read_new_target(
    source: Source, features: Mapping[str, Feature], values: Mapping[str, Expr], weights: Weights, trained: Objective
) -> Target:
    """The target of new rows, as a stored model with this objective understands it.

    `features` are the model's `target_features`. `values` are by feature name, as `read_like` gives them.
    """
    by_role = {role: values[feature.name] for role, feature in features.items()}
    return _READERS[trained.name](TargetColumns(source, features, by_role, weights, trained=trained))


@dataclass(frozen=True)
class _ColumnReader:
    source: Source
    weights: Weights
    conventions: Conventions
    hints: ColumnHints
    options: TargetOptions

    def columns(self, readings: Mapping[str, Reading]) -> TargetColumns:
        features = {role: reading.feature for role, reading in readings.items()}
        values = {role: reading.value for role, reading in readings.items()}
        return TargetColumns(self.source, features, values, self.weights, self.options)

    def as_feature(self, name: str, hints: ColumnHints) -> Reading:
        rows = Rows(self.source.engine, self.source.relation)
        return read_columns(self.source, rows, [name], self.conventions, replace(hints, needed=[name]))[name]

    def as_number(self, name: str, role: str) -> Reading:
        reading = self.as_feature(name, ColumnHints(numeric=[name]))
        if reading.problem:
            raise DataError(reading.problem)
        if reading.feature.kind not in _NUMBERS:
            raise DataError(f"The {role} must be a column of numbers, and {name!r} is not one. Name another column.")
        return reading

    def as_count(self, name: str) -> Reading:
        """A column of numbers, or of true and false."""
        if name in self.hints.categorical:
            raise OptionError(f"With --exposure, {name!r} counts events. Take it out of --categorical.")
        if self.source.columns[name] is Storage.TEXT:
            reading = self.as_feature(name, ColumnHints())
            if reading.feature.kind is Kind.BOOLEAN:
                return reading
            if len(reading.counts) == 2 and not any(map(number_level, reading.counts)):
                raise DataError(
                    f"With --exposure, the target counts events, but {name!r} holds {listed(reading.feature.levels)}. "
                    "Write it as 1 and 0, or as true and false."
                )
        return self.as_number(name, TARGET)

    def as_classes(self, name: str) -> Reading:
        hints = replace(self.hints, categorical=[name], numeric=())
        is_text = self.source.columns[name] is Storage.TEXT
        if is_text and (self.conventions.may_be_numbers(name) or name in hints.fold_case):
            reading = self.as_feature(name, hints)
        else:
            feature = plain_feature(self.source, name, self.conventions, hints)
            reading = Reading(feature, training_value(feature))
        return reading if name in self.hints.categorical else _in_one_spelling(reading)

    def as_time(self, name: str) -> Reading:
        reading = self.as_feature(name, ColumnHints(numeric=[name]))
        unforced = self.as_feature(name, ColumnHints()) if reading.problem else reading
        if unforced.feature.kind is Kind.DURATION and not unforced.problem:
            return unforced
        return replace(reading, value=length_of_time(self.source, reading, "--time", self.conventions))

    def as_events(self, name: str) -> Reading:
        reading = self.as_feature(name, ColumnHints(categorical=[name], fold_case=self.hints.fold_case))
        if reading.problem:
            raise DataError(reading.problem)
        if reading.unfit == TOO_MANY_LEVELS:
            raise DataError(f"--event says whether the event happened, but {name!r} has too many different values.")
        return reading

    def starts_with_many_decimals(self, name: str) -> bool:
        """Whether the first rows show it to be a number, which spares a GROUP BY over millions of different values."""
        feature = plain_feature(self.source, name, self.conventions, self.hints)
        if feature.kind is not Kind.NUMBER or name in self.hints.ordered:
            return False
        is_counted = self.weights.is_counted if self.weights.values else None
        head = select({TARGET: training_value(feature)}, self.source.relation, where=is_counted, limit=HEAD_ROWS)
        distinct = exp.Count(this=exp.Distinct(expressions=[column(TARGET)]))
        return bool(self.source.engine.fetch(select([distinct], head))[0][0].as_py() > MOST_NUMBERS_AS_CLASSES)


def _classes_or_number(reader: _ColumnReader, name: str) -> Target:
    reading, is_declared = reader.as_classes(name), name in reader.hints.categorical
    columns = reader.columns({TARGET: reading})
    groups = class_groups(columns)
    distinct = sum(group["key"] is not None and group["kept"] > 0 for group in groups)
    has_many_values = distinct > MOST_NUMBERS_AS_CLASSES and not is_declared
    if has_many_values and (number := reader.as_feature(name, reader.hints)).feature.kind in _NUMBERS:
        if number.problem:
            raise DataError(number.problem)
        if number.feature.kind is Kind.INTEGER:
            note(f"{name!r} is read as a number. If its values are classes, give --categorical {name!r}.", routine=True)
        return read_number(reader.columns({TARGET: number}))
    target = read_classes(columns, groups)
    if has_many_values and 2 * distinct > target.counted.rows:
        raise DataError(
            f"The target {name!r} has {distinct} different values in {counted(target.counted.rows, 'row')}. {ADVICE} "
            f"If they are classes, give --categorical {name!r}; if they are numbers, --numeric {name!r}."
        )
    for text in reading.notes:
        note(text)
    note_stray_classes(target)
    return target


def _in_one_spelling(reading: Reading) -> Reading:
    """A text column whose levels are all numbers, read as numbers, so that 1.0 and 1 are one class."""
    levels = reading.feature.levels
    if not levels or not all(number_level(level) and not is_code(level) for level in levels):
        return reading
    feature = replace(reading.feature, storage=Storage.FLOAT)
    return replace(reading, feature=feature, value=feature_value(feature, column(feature.column), Storage.TEXT))
