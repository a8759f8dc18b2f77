"""Whether the rows that lack a split's feature fare differently from the rows that have it."""

from dataclasses import dataclass

from sqltree.analysis.chance import shares_differ
from sqltree.model.branches import BranchKind
from sqltree.model.tree import Member, Model, Node
from sqltree.report.wording import leads_with_risk


@dataclass(frozen=True)
class Contrast:
    """`missing` and `present` are each the share of the class `label`, and the rows that it is a share of."""

    tree: int
    node: Node
    label: str
    missing: tuple[float, int]
    present: tuple[float, int]
    differs: bool


def contrasts(model: Model) -> list[Contrast]:
    """One for each split with a missing branch: first those beyond chance, then the largest nodes."""
    splits = [
        (tree, member, node)
        for tree, member in enumerate(model.members)
        for node in member.nodes
        if node.branch and node.branch.kind is BranchKind.MISSING
    ]
    found = [_contrast(model, tree, member, node, len(splits)) for tree, member, node in splits]
    return sorted(found, key=lambda contrast: (not contrast.differs, -contrast.node.row_count))


def _contrast(model: Model, tree: int, member: Member, lacking: Node, splits: int) -> Contrast:
    """Of the outcome, or where there is none, of the class whose share differs most."""
    assert lacking.parent_id is not None
    parent = member.by_id[lacking.parent_id]
    having = [child for child in member.children[parent.node_id] if child is not lacking]
    met = [label for label, rows in zip(member.classes, parent.rows, strict=True) if rows]
    labels = [member.positive] if leads_with_risk(model, member) else met
    each = []
    for label in labels:
        missing, present = (_share(nodes, member.classes.index(label)) for nodes in ([lacking], having))
        differs = shares_differ(*_as_counts(*missing), *_as_counts(*present), splits * len(labels))
        each.append(Contrast(tree, parent, label, missing, present, differs))
    return max(each, key=lambda found: (found.differs, round(abs(found.missing[0] - found.present[0]), 12)))


def _as_counts(share: float, rows: int) -> tuple[int, int]:
    return round(share * rows), rows


def _share(nodes: list[Node], index: int) -> tuple[float, int]:
    weight = sum(node.weight for node in nodes) or 1.0
    return sum(node.weights[index] for node in nodes) / weight, sum(node.row_count for node in nodes)
