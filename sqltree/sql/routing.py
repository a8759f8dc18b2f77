"""The node at which each row stops, as one SQL expression."""

from collections.abc import Callable
from itertools import pairwise
from math import isqrt
from typing import NamedTuple

from sqlglot import exp

from sqltree.model.branches import Branch, BranchKind
from sqltree.model.tree import Member, Node
from sqltree.sql.conditions import path_condition
from sqltree.sql.expressions import Expr, case, literal, negated

Whens = list[tuple[Expr, Expr]]
Condition = Callable[[Branch], Expr]

MOST_BRANCHES_IN_TURN = 32
"""Past this many branches that list levels, a row first finds the run that has its level."""


class _Choice(NamedTuple):
    branch: Branch
    node_id: Expr
    nesting: int


def _own_id(node: Node) -> Expr:
    return literal(node.node_id)


def node_id_by(
    member: Member,
    condition: Condition,
    label: Callable[[Node], Expr] = _own_id,
    can_stop: Callable[[Member, Node], bool] | None = None,
) -> Expr:
    """The id, or another `label`, of the node at which a row stops. Each row is tested only along its own path.

    Engines limit how deep CASE may nest. So the most deeply nested child of each node goes on in its parent's CASE,
    after the WHENs of its siblings, and a tree needs 2^n leaves to nest n deep, however long its paths are.

    `can_stop` replaces `can_stop_at`, for a caller that knows more about the rows.
    """
    # Per node: its WHENs from last to first, its ELSE, and how deep they nest.
    built: dict[int, tuple[Whens, Expr, int]] = {}
    for node in reversed(member.nodes):
        children = member.children[node.node_id]
        if not children:
            built[node.node_id] = [], label(node), 0
            continue
        *siblings, last = sorted(children, key=lambda child: (built[child.node_id][2], child.row_count))
        whens, otherwise, nesting = built.pop(last.node_id)
        if (can_stop or can_stop_at)(member, node):
            whens.append((_takes_no_branch(member, node, last, condition), label(node)))
        choices = []
        for sibling in siblings:
            inner_whens, inner_otherwise, inner_nesting = built.pop(sibling.node_id)
            choices.append(_Choice(_branch(sibling), case(reversed(inner_whens), inner_otherwise), inner_nesting))
        for choice in _in_runs(choices, condition):
            whens.append((condition(choice.branch), choice.node_id))
            nesting = max(nesting, choice.nesting + 1)
        built[node.node_id] = whens, otherwise, nesting
    whens, otherwise, _ = built[member.root.node_id]
    return case(reversed(whens), otherwise)


def _in_runs(choices: list[_Choice], condition: Condition) -> list[_Choice]:
    """A row then meets about the square root of the branches of a per-value split, in place of half of them."""
    listing = [choice for choice in choices if _only_lists_levels(choice.branch)]
    if len(listing) <= MOST_BRANCHES_IN_TURN:
        return choices
    result = [choice for choice in choices if not _only_lists_levels(choice.branch)]
    size = isqrt(len(listing))
    for start in range(0, len(listing), size):
        *others, last = run = listing[start : start + size]
        levels = tuple(level for choice in run for level in choice.branch.levels)
        node_id = case(((condition(choice.branch), choice.node_id) for choice in others), last.node_id)
        nesting = max(choice.nesting for choice in run) + 1
        result.append(_Choice(Branch(last.branch.feature, BranchKind.IN, levels=levels), node_id, nesting))
    return result


def _only_lists_levels(branch: Branch) -> bool:
    return branch.kind in (BranchKind.EQUAL, BranchKind.IN) and not (branch.or_missing or branch.special)


def node_id_as_rules(member: Member, condition: Condition) -> Expr:
    """The same node for people to read: one WHEN for each leaf, then the inner nodes from the deepest up."""
    inner = [node for node in reversed(member.nodes[1:]) if can_stop_at(member, node)]
    whens = [
        (path_condition(member.branches_to(node), condition), literal(node.node_id))
        for node in (*member.leaves, *inner)
        if node is not member.root
    ]
    return case(whens, literal(member.root.node_id))


def can_stop_at(member: Member, node: Node) -> bool:
    """Whether this is an inner node at which some value has no branch."""
    branches = [_branch(child) for child in member.children[node.node_id]]
    has_missing = any(branch.takes_missing for branch in branches)
    return bool(branches) and not (has_missing and take_all_present(branches))


def take_all_present(branches: list[Branch]) -> bool:
    """Whether every value that is not missing has one of these branches."""
    taken_codes = {code for branch in branches for code in branch.special}
    if not all(taken_codes.issuperset(branch.excluded) for branch in branches):
        return False
    ranges = [branch for branch in branches if branch.kind is BranchKind.RANGE]
    if ranges:
        are_open = ranges[0].lower is None and ranges[-1].upper is None
        return are_open and all(left.upper == right.lower for left, right in pairwise(ranges))
    listed = {level for branch in branches if branch.kind is not BranchKind.NOT_EQUAL for level in branch.levels}
    others = (branch for branch in branches if branch.kind in (BranchKind.PRESENT, BranchKind.NOT_EQUAL))
    return any(listed.issuperset(branch.levels) for branch in others)


def _takes_no_branch(member: Member, node: Node, last: Node, condition: Condition) -> Expr:
    """For the rows that none of the siblings of `last` has taken."""
    if take_all_present([_branch(child) for child in member.children[node.node_id]]):
        return condition(Branch(_branch(last).feature, BranchKind.MISSING))
    return negated(exp.Coalesce(this=condition(_branch(last)), expressions=[exp.false()]))


def _branch(child: Node) -> Branch:
    assert child.branch is not None
    return child.branch
