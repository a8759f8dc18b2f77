"""Weights as whole numbers, which add up the same in any order. Doubles do not."""

import math

from sqlglot import exp

from sqltree.sql.expressions import Expr, Type, apply, cast


def weight_bits(rows: int) -> int:
    """No weight is above 2 to this power."""
    return min(52, 62 - rows.bit_length())


def fixed_point(weight: Expr, largest: float, rows: int) -> Expr:
    """The weight on the finest scale at which the sum over this many rows cannot overflow."""
    # A power of two as the scale changes no digit of a weight. Two steps keep each within the range of a double.
    shift = weight_bits(rows) - math.frexp(largest)[1]
    scaled = apply(exp.Mul, apply(exp.Mul, weight, 2.0 ** (shift // 2)), 2.0 ** (shift - shift // 2))
    return cast(exp.Ceil(this=scaled), Type.BIGINT)
