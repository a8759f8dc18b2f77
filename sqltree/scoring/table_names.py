"""A table's name as a user types it."""

import re

from sqlglot import exp

from sqltree.model.errors import OptionError
from sqltree.sql.expressions import name

_PART = r'"(?:[^"]|"")+"|`[^`]+`|[^."`][^.]*'


def named_table(text: str, option: str) -> exp.Table:
    """[[CATALOG.]SCHEMA.]TABLE. Each part is a name as it stands; one that holds a dot needs double quotes."""
    if not isinstance(text, str) or not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART})){{0,2}}", text.strip()):
        raise OptionError(f"{option} cannot be {text!r}. Give TABLE or SCHEMA.TABLE.")
    parts = [_unquoted(part) for part in re.findall(_PART, text.strip())]
    return exp.Table(**dict(zip(("this", "db", "catalog"), map(name, reversed(parts)), strict=False)))


def _unquoted(part: str) -> str:
    return part[1:-1].replace('""', '"') if part[0] in '"`' else part
