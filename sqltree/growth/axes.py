"""A feature as it is counted: its values as numbers, its codes if it has any, and the way back to its own words."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import Enum
from functools import cached_property

import numpy as np
from sqlglot import exp

from sqltree.model.branches import Bound
from sqltree.model.errors import DataError
from sqltree.model.features import Feature, Kind
from sqltree.splitting.arrays import Ints
from sqltree.splitting.short_numbers import Number
from sqltree.splitting.tally import float_keys, key_floats
from sqltree.sql.expressions import Expr, Type, cast

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


class Coding(Enum):
    NONE = "counted by value"
    VALUES = "a code for each value"
    BINS = "a code for each bin, cut only at the edges"
    OPENABLE_BINS = "a code for each bin, and the value too, for the bins that need a second look"


@dataclass(frozen=True)
class Axis:
    feature: Feature
    coding: Coding = Coding.NONE
    tops: Sequence[Number] = ()
    """For an ordered feature with codes, the greatest value that has each code."""
    levels: Sequence[str] = ()

    @property
    def kind(self) -> Kind:
        return self.feature.kind

    @property
    def keeps_values(self) -> bool:
        return self.coding in (Coding.NONE, Coding.OPENABLE_BINS)

    @cached_property
    def level_positions(self) -> dict[str, int]:
        return {level: position for position, level in enumerate(self.levels)}

    @cached_property
    def code_keys(self) -> Ints:
        """The tally key of each code."""
        if self.kind is Kind.NUMBER:
            return float_keys(np.array(self.tops, dtype=np.float64))
        if self.kind.is_ordered:
            return np.array([math.floor(top) for top in self.tops], dtype=np.int64)
        return np.arange(len(self.levels))

    def codes_of(self, keys: Ints) -> Ints:
        return np.searchsorted(self.code_keys, keys)

    def top_of(self, key: int) -> Number:
        """The upper edge of the bin with this key."""
        return self.tops[int(np.searchsorted(self.code_keys, key))]

    def numbers(self, keys: Ints) -> list[Number]:
        numbers: list[Number] = (key_floats(keys) if self.kind is Kind.NUMBER else keys).tolist()
        return numbers

    def last_code_up_to(self, bound: Bound) -> int:
        return bisect_right(self.tops, number_of(bound)) - 1


def on_axis(kind: Kind, value: Expr) -> Expr:
    """A feature's typed value as a DOUBLE, a BIGINT or text."""
    if kind is Kind.DATE:
        return cast(exp.UnixDate(this=value), Type.BIGINT)
    return exp.UnixMicros(this=value) if kind is Kind.TIMESTAMP else value


def number_of(bound: Bound) -> Number:
    if isinstance(bound, datetime):
        return (bound - _EPOCH) // _MICROSECOND
    return (bound - _EPOCH.date()).days if isinstance(bound, date) else bound


def bound_of(feature: Feature, number: Number) -> Bound:
    try:
        if feature.kind is Kind.TIMESTAMP:
            return _EPOCH + int(number) * _MICROSECOND
        if feature.kind is Kind.DATE:
            return _EPOCH.date() + timedelta(days=number)
    except OverflowError:
        raise DataError(
            f"Column {feature.name!r} has dates outside the years 1 to 9999. Mend them, or leave it out with --exclude."
        ) from None
    return float(number) if abs(number) < 2**52 else number
