"""Reading --title and --labels, and matching the labels to a model's columns."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sqltree.data.names import Names, listed, loose
from sqltree.errors import DataError, OptionError
from sqltree.features.labels import Labels
from sqltree.features.notation import number_level
from sqltree.messages import note
from sqltree.options.spec import FilePath, as_text

GivenLabels = FilePath | Mapping[str, Any]
"""A CSV or JSON file, or what the JSON file would hold: by column, a label, or its `label`, `unit` and `levels`."""


class _Entry(NamedTuple):
    """One line of a CSV file of labels. Without a level, it labels the column itself."""

    column: str
    level: str = ""
    label: str = ""
    unit: str = ""


def read_labels(title: str | None, given: GivenLabels | None) -> Labels:
    """The labels as the user names their columns. An empty title removes the tree's own."""
    columns, units, levels = {}, {}, defaultdict[str, dict[str, str]](dict)
    seen: dict[tuple[str, str], _Entry] = {}
    for entry in _entries(given):
        if seen.setdefault((entry.column, entry.level), entry) != entry:
            what = f"the level {entry.level!r} of " * bool(entry.level)
            raise DataError(f"--labels has two different lines for {what}{entry.column!r}. Keep one of them.")
        if entry.unit:
            units[entry.column] = entry.unit
        if entry.label and entry.level:
            levels[entry.column][entry.level] = entry.label
        elif entry.label:
            columns[entry.column] = entry.label
    return Labels(None if title is None else as_text(title).strip(), columns, units, _by_plain_numbers(levels))


def matched_labels(labels: Labels, columns: Collection[str], known: Collection[str] = ()) -> Labels:
    """The labels of these columns, under their own spelling. A note names those of no column here or in `known`."""
    names, others = Names(columns, "the tree"), Names(known, "the source")
    found = {wanted: name for wanted in labels.labelled if (name := names.get(wanted)) is not None}
    if unknown := [wanted for wanted in labels.labelled if wanted not in found and others.get(wanted) is None]:
        note(f"--labels names {listed(unknown)}, which the tree does not have. {names.hint(unknown[0])}")
    return labels.renamed(found)


def _entries(given: GivenLabels | None) -> Iterator[_Entry]:
    if given is None or isinstance(given, Mapping):
        return _mapping_entries(given or {})
    if not isinstance(given, str | os.PathLike) or not (path := Path(given).expanduser()).is_file():
        raise OptionError(f"--labels cannot find the file {as_text(given)!r}. Check the path.")
    if path.suffix.lower() != ".json":
        return _table_entries(path)
    try:
        return _mapping_entries(json.loads(path.read_bytes()))
    except ValueError as error:
        raise DataError(f"--labels cannot read {path} as JSON: {error}.") from None


def _table_entries(path: Path) -> Iterator[_Entry]:
    from sqltree.data.files.text_layout import read_small_table

    header, rows = read_small_table(path)
    titles = [loose(title) for title in header]
    if "column" not in titles or not {"label", "unit"} & set(titles):
        raise DataError(f"The header of {path} is {listed(header)}. For --labels, give it: {','.join(_Entry._fields)}")
    for row in rows:
        cells = dict(zip(titles, row, strict=False))
        if cells.get("column"):
            yield _Entry(*(cells.get(field, "") for field in _Entry._fields))


def _mapping_entries(given: object) -> Iterator[_Entry]:
    form = 'Give a label, or as in {"age": {"label": "Age", "unit": "years", "levels": {"999": "unknown"}}}.'
    if not isinstance(given, Mapping):
        raise OptionError(f"--labels needs an entry for each column. {form}")
    for column, entry in given.items():
        parts: Any = {"label": entry} if isinstance(entry, str) else entry
        is_known = isinstance(parts, Mapping) and parts.keys() <= {"label", "unit", "levels"}
        if not is_known or not isinstance(parts.get("levels", {}), Mapping):
            raise OptionError(f"--labels cannot use its entry for {column!r}. {form}")
        yield _Entry(as_text(column), "", as_text(parts.get("label") or ""), as_text(parts.get("unit") or ""))
        for level, label in parts.get("levels", {}).items():
            yield _Entry(as_text(column), as_text(level), as_text(label or ""))


def _by_plain_numbers(levels: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, str]]:
    """A level written as 1.0 labels 1. One like 007 may be a code, so it stays as it is."""
    return {
        column: {("." in level and number_level(level)) or level: label for level, label in own.items()}
        for column, own in levels.items()
    }
