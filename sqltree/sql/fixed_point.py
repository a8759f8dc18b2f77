"""Weights as whole numbers, which add up the same in any order. Doubles do not."""

import math

from sqlglot import exp

from sqltree.sql.expressions import Expr, Type, apply, cast


def fixed_point(weight: Expr, largest: float, rows: int) -> Expr:
    """The weight on the finest scale at which the sum over this many rows cannot overflow."""
    bits = min(52, 62 - rows.bit_length())
    # A power of two as the scale changes no digit of a weight. Two steps keep each within the range of a double.
    shift = bits - math.frexp(largest)[1]
    scaled = apply(exp.Mul, apply(exp.Mul, weight, 2.0 ** (shift // 2)), 2.0 ** (shift - shift // 2))
    return cast(exp.Ceil(this=scaled), Type.BIGINT)
