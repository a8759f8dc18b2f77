"""A hash of a row's content that is the same on every engine.

Engines' own hashes differ, so it uses only sums and products of doubles, which IEEE 754 fixes to the last bit, and
remainders of BIGINTs. Each step reads the one before it once, so a planner that inlines them adds no work.
"""

import random
from collections.abc import Sequence

from sqlglot import exp

from sqltree.sql.expressions import Expr, Type, all_of, apply, case, cast, literal

_SEED = 20_240_229
_LARGEST_PART = 2.0**26
"""A number further from 0 counts as this one, so that it cannot drown the other columns."""
_PARTS_IN_A_SUM = 64
"""With factors below 2^30, the sum of this many parts fits a BIGINT."""
_WHOLE_MODULUS = 16_777_213
_FIRST_MODULUS = 3_605_551_275_469
_ROUNDS = ((741_457, 3_141_592_653_601), (648_055, 2_718_281_828_489), (917_503, 4_142_135_623_747))
"""Multipliers and moduli. As the moduli differ, the rounds do not add up to one linear map."""

HASH_RANGE = _ROUNDS[-1][1]


def whole_part(value: Expr) -> Expr:
    """What a BIGINT adds to the hash. Most are small, and are spared the division."""
    is_small = exp.Between(this=value, low=literal(0), high=literal(_WHOLE_MODULUS - 1))
    return case([(is_small, cast(value, Type.DOUBLE))], code_part(apply(exp.Mod, value, _WHOLE_MODULUS)))


def code_part(code: Expr) -> Expr:
    """What a small whole number adds to the hash."""
    return exp.Coalesce(this=cast(code, Type.DOUBLE), expressions=[literal(_LARGEST_PART)])


def double_part(value: Expr) -> Expr:
    """What a DOUBLE adds to the hash. NULL and NaN add the same."""
    return case([(_is_small(value), value)], literal(_LARGEST_PART))


def is_fractional(value: Expr) -> Expr:
    """Whether a DOUBLE has a fraction that the hash can see."""
    return all_of([_is_small(value), apply(exp.NEQ, value, exp.Floor(this=value))])


def _is_small(value: Expr) -> Expr:
    return exp.Between(this=value, low=literal(-_LARGEST_PART), high=literal(_LARGEST_PART))


def content_hash(parts: Sequence[Expr]) -> Expr:
    """A BIGINT from 0 up to HASH_RANGE, spread evenly whatever the value of any one part."""
    factors = random.Random(_SEED)
    terms = [apply(exp.Mul, part, float(int((1 + factors.random()) * 2**29))) for part in parts]
    sums = [_sum(terms[start : start + _PARTS_IN_A_SUM]) for start in range(0, len(terms), _PARTS_IN_A_SUM)]
    wholes = [apply(exp.Mod, cast(exp.Floor(this=exp.Abs(this=own)), Type.BIGINT), _FIRST_MODULUS) for own in sums]
    mixed = wholes[0] if len(wholes) == 1 else apply(exp.Mod, _sum(wholes), _FIRST_MODULUS)
    for multiplier, modulus in _ROUNDS:
        mixed = apply(exp.Mod, apply(exp.Mul, mixed, multiplier), modulus)
    return mixed


def _sum(terms: Sequence[Expr]) -> Expr:
    """Added in halves, because engines limit the depth of an expression."""
    middle = len(terms) // 2
    return apply(exp.Add, _sum(terms[:middle]), _sum(terms[middle:])) if middle else terms[0]
