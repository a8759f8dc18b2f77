"""Choosing among the forms in which a tree can be shown."""

import re
from pathlib import Path

from sqltree.model.calls import class_named
from sqltree.model.errors import OptionError, suggest
from sqltree.model.tree import Member, Model, Node
from sqltree.report import listings
from sqltree.report.outline import outline
from sqltree.report.tabular import render_json

FORMATS = ("text", "c45", "table", "csv", "rules", "importance", "json", "html")
_BY_SUFFIX = {".txt": "text", ".csv": "csv", ".json": "json", ".html": "html", ".htm": "html"}
OWN_OUTPUT = re.compile(
    rb"Made by sqltree|\nnode +rule +rows |\n  THEN .* \(node \d|parent_id[, ]+rule[, ]+depth[, ]+real_depth"
    rb'|"runners_up": \[|^feature +importance +splits|\ANode \d+.*\n.* of all\), depth |: .* \(\d+/\d+\)\n\Z'
)
"""How to know a file that one of these formats wrote, which `--out` may write again."""


def format_for(format: str | None, out: str | Path | None) -> str:
    """The format that was asked for, or else the one that the file's name implies."""
    if format is not None and format not in FORMATS:
        raise OptionError(f"--format cannot be {format!r}. {suggest(format, FORMATS)}")
    if format is not None or out is None:
        return format or "text"
    if Path(out).suffix.lower() not in _BY_SUFFIX:
        raise OptionError(f"--out {str(out)!r} does not imply a format. Give --format, or use {', '.join(_BY_SUFFIX)}.")
    return _BY_SUFFIX[Path(out).suffix.lower()]


def shown(
    model: Model,
    name: str | None,
    version: int | None,
    format: str,
    node_id: int | None,
    member_class: str | None,
    depth: int | None,
) -> str:
    if node_id is not None or member_class is not None:
        member, node = _chosen_node(model, node_id or 0, member_class)
        if format not in ("text", "json"):
            raise OptionError(f"--node and --member work with --format text or json, not {format}.")
        if format == "json":
            return render_json(listings.node_record(model, member, node))
        return listings.node_details(model, member, node, depth)
    match format:
        case "text":
            return outline(model, depth)
        case "html":
            from sqltree.report.page import page

            return page(model, name, version)
        case "table" | "csv":
            return listings.node_table(model, format)
    return {"c45": listings.c45, "rules": listings.rules, "importance": listings.importance, "json": listings.as_json}[
        format
    ](model)


def _chosen_node(model: Model, node_id: int, member_class: str | None) -> tuple[Member, Node]:
    if model.is_one_vs_rest and member_class is None:
        raise OptionError(
            f"This model has a tree for each class. Say which with --member, such as {model.classes[0]!r}."
        )
    if member_class is not None and not model.is_one_vs_rest:
        raise OptionError("--member picks one class's tree, and this model has a single tree. Leave it out.")
    index = 0 if member_class is None else model.classes.index(class_named(member_class, model.classes, "--member"))
    member = model.members[index]
    if node_id not in member.by_id:
        raise OptionError(f"There is no node {node_id}. `sqltree show --format table` lists the ids.")
    return member, member.by_id[node_id]
