"""Weights that make up for subjects lost before the horizon, worked out inside the database."""

from sqlglot import exp

from sqltree.sql.expressions import Expr, Relation, Type, apply, case, cast, column, literal, select, whole_sum
from sqltree.sql.windows import sum_before

TIME = "sqltree_step_time"
WEIGHT = "sqltree_step_weight"


def censoring_weights(rows: Relation, time: Expr, is_censored: Expr, mass: Expr) -> exp.Select:
    """For each distinct time, 1 over the Kaplan-Meier probability of not having been censored before it.

    `time` stops at the horizon, where nobody is censored, and some row must reach it. `mass` is a whole number.
    Events come before the censorings that they tie with, so they are not at risk of those. Only then does the
    weighted risk equal the Kaplan-Meier estimate.
    """
    at, leaving, censored, later = column(TIME), column("leaving"), column("censored"), column("later")
    each = select({TIME: time, "mass": mass, "lost": case([(is_censored, mass)], literal(0))}, rows)
    counts = select(
        {TIME: at, leaving.name: whole_sum(column("mass")), censored.name: whole_sum(column("lost"))},
        each,
        group_by=[at],
    )
    at_risk = select({TIME: at, censored.name: censored, later.name: sum_before(leaving, [exp.Neg(this=at)])}, counts)
    growth = exp.Div(this=cast(apply(exp.Add, later, censored), Type.DOUBLE), expression=cast(later, Type.DOUBLE))
    earlier = exp.Window(
        this=exp.Sum(this=case([(apply(exp.GT, censored, 0), exp.Ln(this=growth))], cast(literal(0), Type.DOUBLE))),
        order=exp.Order(expressions=[exp.Ordered(this=at)]),
        spec=exp.WindowSpec(
            kind="ROWS", start="UNBOUNDED", start_side="PRECEDING", end=literal(1), end_side="PRECEDING"
        ),
        over="OVER",
    )
    return select({TIME: at, WEIGHT: exp.Exp(this=exp.Coalesce(this=earlier, expressions=[literal(0.0)]))}, at_risk)
