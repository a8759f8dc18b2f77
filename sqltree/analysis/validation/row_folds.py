"""Assigning rows to folds at random, in SQL, the same way whatever the row order, threads or engine.

The rows of each stratum are sorted by their content and numbered. A row's number modulo a long period is its slot, and
a seeded shuffle gives each slot a fold. Taking the folds in turn instead would spread equal rows evenly: each fold
would be a copy of the others, and a tree that had learnt noise would pass.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from sqlglot import exp

from sqltree.analysis.validation.outcome import FOLD
from sqltree.analysis.validation.strata import STRATUM, Strata
from sqltree.counting.aggregation import FREQUENCY
from sqltree.sql.expressions import Expr, Type, apply, case, cast, column, literal, select, union_all
from sqltree.sql.windows import joined, position_in, sum_before

_BASE = 16
_MOST_SLOTS = _BASE**3
_PRIME = 2**31 - 1


def with_row_folds(strata: Strata, order: Sequence[Expr], fold_count: int, seed: int) -> exp.Query:
    """The encoded table with its FOLD column. Each stratum, and the whole, is spread as evenly as whole rows allow.

    `order` is that of the rows by their content.
    """
    period = _MOST_SLOTS // fold_count * fold_count
    slot_folds = _slot_folds(strata.rows, period, fold_count, seed)
    if strata.outcome.frequency is not None:
        return _with_copies_divided(strata, order, slot_folds, period, fold_count)
    number = position_in(order, within=[column(STRATUM)])
    rows = select(strata.columns | {"row_key": _row_key(number, period)}, strata.relation)
    query = select(strata.columns | {FOLD: strata.fold_code(column("slot_fold"), fold_count)}, rows)
    return joined(query, slot_folds, "slot_folds", {"slot_key": column("row_key")})


def _with_copies_divided(
    strata: Strata, order: Sequence[Expr], slot_folds: exp.Query, period: int, fold_count: int
) -> exp.Query:
    """One row for each row and each fold that gets some of its copies, as if they were rows of their own.

    A row's copies have a run of numbers. A fold gets as many as it has before the run's stop, less those before its
    start.
    """
    kept = {name: value for name, value in strata.columns.items() if name != FREQUENCY}
    first = sum_before(column(FREQUENCY), order, within=[column(STRATUM)])
    rows = select(kept | {STRATUM: column(STRATUM), "copies": column(FREQUENCY), "first_copy": first}, strata.relation)
    ends = {"start": column("first_copy"), "stop": apply(exp.Add, column("first_copy"), column("copies"))}

    def in_fold_before(end: str) -> Expr:
        whole_periods = exp.IntDiv(this=exp.Paren(this=ends[end]), expression=literal(period))
        return apply(exp.Add, apply(exp.Mul, whole_periods, period // fold_count), column(f"{end}_earlier"))

    copies = cast(apply(exp.Sub, in_fold_before("stop"), in_fold_before("start")), Type.BIGINT)
    fold = strata.fold_code(column("start_fold"), fold_count)
    query = select(kept | {FREQUENCY: copies, FOLD: fold}, rows, where=apply(exp.GT, copies, 0))
    for end, number in ends.items():
        keys = {f"{end}_key": _row_key(number, period)}
        keys |= {"stop_fold": column("start_fold")} if end == "stop" else {}
        query = joined(query, _earlier_slots(slot_folds, fold_count, end), f"{end}s", keys)
    return query


def _earlier_slots(slot_folds: exp.Query, fold_count: int, prefix: str) -> exp.Query:
    """For each stratum, slot and fold, how many of the earlier slots go to that fold."""
    stratum, slot, fold = column("slot_stratum"), column("slot"), column("number")
    is_in_fold = case([(apply(exp.EQ, column("slot_fold"), fold), literal(1))], literal(0))
    earlier = sum_before(is_in_fold, [slot], within=[stratum, fold])
    columns = {"key": column("slot_key"), "fold": fold, "earlier": earlier}
    query = select({f"{prefix}_{name}": value for name, value in columns.items()}, slot_folds)
    return joined(query, _numbers_below(fold_count), "folds")


def _slot_folds(stratum_rows: Mapping[int, int], period: int, fold_count: int, seed: int) -> exp.Query:
    """For each stratum, the fold of each slot."""
    starts = accumulate(stratum_rows.values(), initial=0)
    strata = [
        select({"slot_stratum": literal(stratum), "stratum_rows": literal(rows), "stratum_start": literal(start)})
        for (stratum, rows), start in zip(stratum_rows.items(), starts, strict=False)
    ]
    stratum, slot, rows = column("slot_stratum"), column("number"), column("stratum_rows")
    # The slots that the last, partial period fills take their turns first, so that they too are spread evenly.
    is_unfilled = case([(apply(exp.LT, slot, _mod(rows, period)), literal(0))], literal(1))
    key = _slot_key(stratum, slot, period)
    turn = position_in([is_unfilled, _hashed(key, seed), slot], within=[stratum])
    fold = _mod(apply(exp.Add, turn, column("stratum_start")), fold_count)
    columns = {"slot_stratum": stratum, "slot": slot, "slot_key": key, "slot_fold": fold}
    query = select(columns, union_all(strata), where=apply(exp.LTE, slot, rows))
    return joined(query, _numbers_below(period), "slots")


def _slot_key(stratum: Expr, slot: Expr, period: int) -> Expr:
    """One number to join on. Given two, PostgreSQL may match the stratum alone and try every slot for each row."""
    return apply(exp.Add, apply(exp.Mul, cast(stratum, Type.BIGINT), period), slot)


def _row_key(number: Expr, period: int) -> Expr:
    """The key of the slot that a row with this number takes in its stratum."""
    return _slot_key(column(STRATUM), _mod(number, period), period)


def _numbers_below(count: int) -> exp.Query:
    """The whole numbers from 0, built from three digits because engines have no common way to list them."""

    def digit(name: str) -> exp.Query:
        return union_all([select({name: literal(value)}) for value in range(_BASE)])

    number: Expr = column("high")
    for name in ("middle", "low"):
        number = apply(exp.Add, apply(exp.Mul, number, _BASE), column(name))
    query = select({"number": cast(number, Type.BIGINT)}, digit("high"), where=apply(exp.LT, number, count))
    return joined(joined(query, digit("middle"), "middles"), digit("low"), "lows")


def _hashed(number: Expr, seed: int) -> Expr:
    """A polynomial hash that stays within a BIGINT. Engines' own hashes differ."""
    value = _mod(apply(exp.Add, apply(exp.Mul, number, 1_103_515_245), pow(48_271, seed + 7, _PRIME)), _PRIME)
    for addend in (12_345, 1_013_904_223):
        value = _mod(apply(exp.Add, apply(exp.Mul, value, value), addend), _PRIME)
    return value


def _mod(value: Expr, divisor: int) -> Expr:
    return apply(exp.Mod, value, divisor)
