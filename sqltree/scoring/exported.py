"""The scoring SELECT as text to take away: alone, as a view, or as a dbt model."""

import json
import re

from sqlglot import exp

from sqltree.engines.base import scratch_name
from sqltree.model.messages import counted, printable
from sqltree.model.tree import Model
from sqltree.scoring.columns import Scoring
from sqltree.scoring.output import SIGNATURE
from sqltree.scoring.queries import scored_table
from sqltree.sql.expressions import table
from sqltree.sql.render import render


def as_select(model: Model, scoring: Scoring, source: exp.Table, dialect: str) -> str:
    return _heading(model) + render(scored_table(scoring, source, dialect), dialect, pretty=True)


def as_view(model: Model, scoring: Scoring, source: exp.Table, dialect: str, view: exp.Table) -> str:
    statement = exp.Create(this=view, kind="VIEW", expression=scored_table(scoring, source, dialect))
    return _heading(model) + render(statement, dialect, pretty=True)


def as_dbt_model(model: Model, scoring: Scoring, source: exp.Table, dialect: str) -> str:
    """TABLE is another model, and SCHEMA.TABLE is a dbt source."""
    stand_in = table(scratch_name())
    text = as_select(model, scoring, stand_in, dialect)
    # Jinja would act on braces in names and levels, and would turn a carriage return into a line feed.
    text = re.sub(r"[{\r]", lambda found: f"{{{{ {found[0]!r} }}}}", text)
    names = ", ".join(json.dumps(part.name, ensure_ascii=False) for part in source.parts[-2:])
    return text.replace(render(stand_in, dialect), f"{{{{ {'source' if source.db else 'ref'}({names}) }}}}")


def _heading(model: Model) -> str:
    leaves = counted(sum(len(member.leaves) for member in model.members), "leaf", "leaves")
    # Some clients substitute variables even in a comment.
    target = re.sub(r"[$%?;'\"`]", "_", printable(model.target.name))
    return f"-- Predicts {target} with {leaves}, grown on {counted(model.rows_used, 'row')}. {SIGNATURE}.\n"
