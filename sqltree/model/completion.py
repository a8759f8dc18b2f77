"""Giving a place, in a tree that was grown on a sample, to the values that the sample lacked at a node."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqltree.model.branches import Branch, BranchKind, merged
from sqltree.model.tree import Member, Node

_LISTING = (BranchKind.EQUAL, BranchKind.IN)


def completed(member: Member, levels: Mapping[str, Sequence[str]]) -> Member:
    """At each split, the largest value branch also takes any level, special code or missing value that has no branch.

    The sample says nothing about such rows, except that they are few. `levels` has all the levels of each category.
    """
    nodes = dict(member.by_id)
    tests: dict[int, list[Branch]] = {member.root.node_id: []}
    for node in member.nodes:
        children, branches = member.children[node.node_id], member.branches_below(node)
        if places := [place for place, branch in enumerate(branches) if branch.kind.takes_values]:
            largest = max(places, key=lambda place: children[place].row_count)
            above = next((test for test in tests[node.node_id] if test.feature == node.split_feature), None)
            branches[largest] = _widened(branches[largest], branches, above, levels)
        for child, branch in zip(children, branches, strict=True):
            nodes[child.node_id] = replace(child, branch=branch)
            tests[child.node_id] = merged([*tests[node.node_id], branch])
    return replace(member, nodes=tuple(nodes.values()))


def is_left_incomplete(member: Member, node: Node) -> bool:
    """Whether a training row can stop at this inner node of a completed tree, as it has no branch to widen."""
    return not any(branch.kind.takes_values for branch in member.branches_below(node))


def without_idle_missing(member: Member, missing: Mapping[int, Mapping[str, int]]) -> Member:
    """The tree without the "or missing" that no row took. `missing` is by the node where rows stop, and feature."""
    below = {node.node_id: Counter(missing.get(node.node_id, {})) for node in member.nodes}
    nodes = []
    for node in reversed(member.nodes):
        if node.parent_id is not None:
            below[node.parent_id].update(below[node.node_id])
        if node.branch and node.branch.or_missing and not below[node.node_id][node.branch.feature]:
            node = replace(node, branch=replace(node.branch, or_missing=False))
        nodes.append(node)
    return replace(member, nodes=tuple(reversed(nodes)))


def _widened(
    branch: Branch, split: Sequence[Branch], above: Branch | None, levels: Mapping[str, Sequence[str]]
) -> Branch:
    """`above` is what the path to the node already asks of the same feature."""
    if (above is None or above.takes_missing) and not any(own.takes_missing for own in split):
        branch = replace(branch, or_missing=True)
    taken_codes = {code for own in split for code in own.special}
    codes = [code for code in branch.excluded if code not in taken_codes and (above is None or code in above.special)]
    excluded = tuple(code for code in branch.excluded if code not in codes)
    branch = replace(branch, special=(*branch.special, *codes), excluded=excluded)
    if branch.kind not in _LISTING or any(own.kind is BranchKind.NOT_EQUAL for own in split):
        return branch
    own_levels = set(branch.levels)
    others = [level for own in split for level in own.levels if level not in own_levels]
    placed = {*own_levels, *others, *branch.special, *branch.excluded}
    lacking = [level for level in _levels_let_in(above, levels[branch.feature]) if level not in placed]
    if not lacking:
        return branch
    if 0 < len(others) < len(lacking):
        return replace(branch, kind=BranchKind.NOT_EQUAL, levels=tuple(others))
    return replace(branch, kind=BranchKind.IN, levels=(*branch.levels, *lacking))


def _levels_let_in(test: Branch | None, levels: Sequence[str]) -> Sequence[str]:
    if test is not None and test.kind in _LISTING:
        return test.levels
    barred = set(test.levels if test else ())
    return [level for level in levels if level not in barred]
