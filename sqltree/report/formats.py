"""Choosing among the forms in which a tree can be shown.

Most forms are imported when they are asked for, so that `fit` loads only the one that it prints.
"""

from pathlib import Path

from sqltree.errors import OptionError, suggest
from sqltree.messages import note
from sqltree.model.model import Model
from sqltree.model.tree import Member, Node
from sqltree.objectives.class_labels import class_named
from sqltree.report import listings
from sqltree.report.node_details import node_details
from sqltree.report.outline import outline
from sqltree.report.result import prose
from sqltree.report.sizes import sizes
from sqltree.report.summaries import summary_of
from sqltree.report.tree_json import model_as_json, node_as_json

Start = tuple[Member, Node] | None
"""The node that --node and --member name; None for the whole model."""

BINARY = ("png", "pdf")
FIGURES = ("svg", "dot", *BINARY)
_FOR_SCORECARDS_ONLY = ("totals",)
_LISTINGS = (
    "c45",
    "table",
    "csv",
    "rules",
    "importance",
    "sizes",
    "groups",
    "groups-csv",
    "markdown",
    "methods",
    *_FOR_SCORECARDS_ONLY,
)
FORMATS = ("text", *_LISTINGS, "json", "html", *FIGURES)
_BY_SUFFIX = {
    ".txt": "text",
    ".md": "markdown",
    **{f".{format}": format for format in ("csv", "json", "html", *FIGURES)},
}


def format_for(format: str | None, out: str | Path | None) -> str:
    """The format that was asked for, or else the one that the file's name implies."""
    if format is not None and format not in FORMATS:
        raise OptionError(f"--format cannot be {format!r}. {suggest(format, FORMATS)}")
    if out is None:
        if format in BINARY:
            raise OptionError(f"--format {format} is not text. Name a file for it, as in --out tree.{format}.")
        return format or "text"
    implied = _BY_SUFFIX.get(Path(out).suffix.lower())
    if format is not None and implied in FIGURES and format != implied:
        raise OptionError(f"--out {str(out)!r} implies {implied}, and --format is {format}. Change one of them.")
    if format == "groups":
        return {"csv": "groups-csv", "markdown": "markdown"}.get(implied or "", format)
    if (chosen := format or implied) is None:
        raise OptionError(f"--out {str(out)!r} does not imply a format. Give --format, or use {', '.join(_BY_SUFFIX)}.")
    return chosen


def as_text(model: Model, format: str, start: Start, depth: int | None) -> str:
    if format == "methods":
        from sqltree.report.methods import methods

        return prose(methods(model))
    if model.is_scorecard:
        from sqltree.report.scorecard import formats as scorecard

        return scorecard.as_text(model, format, depth)
    if start is not None:
        member, node = start
        summary = summary_of(model, member)
        return node_as_json(summary, node) if format == "json" else node_details(summary, node, depth)
    match format:
        case "text":
            return outline(model, depth)
        case "groups" | "groups-csv" | "markdown":
            from sqltree.report.groups.model_tables import groups_as

            return groups_as(model, format)
        case "sizes":
            return sizes(model)
        case "table" | "csv":
            return listings.node_table(model, format)
    plain = {"c45": listings.c45, "rules": listings.rules, "importance": listings.importance, "json": model_as_json}
    return plain[format](model)


def as_page(model: Model, name: str | None, version: int | None) -> str:
    from sqltree.report.page import page

    return page(model, name, version)


def as_figure(model: Model, format: str, start: Start, depth: int | None) -> str | bytes:
    if model.is_scorecard:
        from sqltree.report.scorecard import formats as scorecard

        return scorecard.as_figure(model, format, depth)
    from sqltree.report.figure import captions, composition, dot, file_content, view

    views = view.views_of(model, start, depth)
    if depth is None and (omitted := " ".join(captions.omissions(views))):
        note(f"{omitted} For more, give {'--member CLASS' if len(views) > 1 else '--node ID'}, --depth N or --all.")
    if format == "dot":
        return dot.dot(views)
    return file_content.encoded_figure(composition.compose(views), captions.title(views), format)


def chosen_start(model: Model, format: str, node_id: int | None, member_name: str | None) -> Start:
    if model.is_scorecard:
        from sqltree.report.scorecard import formats as scorecard

        scorecard.refuse_unsuited(format, node_id, member_name)
    elif format in _FOR_SCORECARDS_ONLY:
        raise OptionError(f"--format {format} is for a scorecard, and this is a tree. Use --format table or csv.")
    if node_id is None and member_name is None:
        return None
    if format not in ("text", "json", *FIGURES):
        raise OptionError(f"--node and --member work with --format text or json, or a figure, not {format}.")
    member = _chosen_member(model, member_name)
    node_id = node_id or 0
    if node_id not in member.by_id:
        raise OptionError(f"There is no node {node_id}. `sqltree show --format table` lists the ids.")
    return member, member.by_id[node_id]


def _chosen_member(model: Model, wanted: str | None) -> Member:
    members = {name: member for member in model.members if (name := model.member_name(member)) is not None}
    if not members:
        if wanted is not None:
            raise OptionError("--member picks one class's tree, and this model has a single tree. Leave it out.")
        return model.members[0]
    names = list(members)
    if wanted is None:
        raise OptionError(f"This model has a tree for each class. Say which with --member, such as {names[0]!r}.")
    return members[class_named(wanted, names, "--member")]
