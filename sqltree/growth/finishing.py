"""From grown sprouts to numbered nodes with probabilities."""

from collections.abc import Sequence

from sqltree.growth.sprout import Sprout
from sqltree.model.branches import BranchKind
from sqltree.model.calls import called
from sqltree.model.growth_options import GrowthOptions
from sqltree.model.tree import Member, Node
from sqltree.splitting.tally import MASS, ROWS

_DOUBT_OF_PARENT, _DOUBT_OF_CHILD = 10.0, 2.0
"""In rows."""
_STEPS = "LRN"
_DEEPEST_FIXED_IDS = 38
"""Below this depth 3n + 3 would not fit a BIGINT."""


def finished(
    root: Sprout, classes: tuple[str, ...], positive: str, costs: Sequence[float], unit: float, options: GrowthOptions
) -> Member:
    sprouts = list(root.breadth_first())
    parents = {child: sprout for sprout in sprouts for child in sprout.children}
    steps = {child: step for sprout in sprouts for child, step in zip(sprout.children, _steps(sprout), strict=True)}
    ids = _ids(sprouts, steps, options)
    cutoff = None if options.class_weight else options.cutoff
    nodes: dict[Sprout, Node] = {}
    for sprout in sprouts:
        parent = nodes[parents[sprout]] if sprout in parents else None
        weights = tuple((sprout.counts[MASS] * unit).tolist())
        probabilities = _leaning(weights, parent, options.smoothing)
        made = sprout.candidates[0] if sprout.children else None
        nodes[sprout] = Node(
            node_id=ids[sprout],
            parent_id=parent.node_id if parent else None,
            path=f"{parent.path}.{steps[sprout]}".lstrip(".") if parent else "",
            depth=len(sprout.path),
            real_depth=sprout.real_depth,
            branch=sprout.path[-1] if sprout.path else None,
            rows=tuple(sprout.counts[ROWS].tolist()),
            weights=weights,
            probabilities=probabilities,
            prediction=classes[called(probabilities, costs, classes.index(positive), cutoff)],
            split_feature=made.feature if made else None,
            gain=made.gain if made else None,
            statistic=made.statistic if made else None,
            stop_reason=sprout.stop.value if sprout.stop else None,
            runners_up=tuple(sprout.candidates[1 if made else 0 :]),
        )
    return Member(classes, positive, tuple(nodes.values()))


def _leaning(weights: Sequence[float], parent: Node | None, smoothing: float | None) -> tuple[float, ...]:
    """The node's probabilities: its shares, drawn toward those of the nodes above it."""
    total = sum(weights)
    if parent is None:
        return tuple(weight / total for weight in weights)
    if smoothing is not None:
        pairs = zip(weights, parent.probabilities, strict=True)
        return tuple((weight + smoothing * prior) / (total + smoothing) for weight, prior in pairs)
    # A split is chosen for making its children differ, so the difference is overstated: more so when the parent has
    # few rows to search on, or the child few to measure. Trust only falls with depth, so no probability turns negative.
    trust = 1 / (1 + _DOUBT_OF_PARENT / parent.weight + _DOUBT_OF_CHILD / total)
    triples = zip(weights, parent.weights, parent.probabilities, strict=True)
    return tuple(max(0.0, prior + trust * (weight / total - above / parent.weight)) for weight, above, prior in triples)


def _steps(sprout: Sprout) -> list[str]:
    is_missing = [child.path[-1].kind is BranchKind.MISSING for child in sprout.children]
    is_multiway = is_missing.count(False) > 2
    return [
        "N" if missing else str(place + 1) if is_multiway else "LR"[place] for place, missing in enumerate(is_missing)
    ]


def _ids(sprouts: list[Sprout], steps: dict[Sprout, str], options: GrowthOptions) -> dict[Sprout, int]:
    has_room = len(sprouts[-1].path) <= _DEEPEST_FIXED_IDS and all(step in _STEPS for step in steps.values())
    if not (options.fixed_ids and has_room):
        return {sprout: position for position, sprout in enumerate(sprouts)}
    ids = {sprouts[0]: 0}
    for sprout in sprouts:
        # The children of the all-missing split take the first ids after the last full level.
        is_past_limit = len(sprout.path) == options.max_depth
        first = (3 ** (options.max_depth + 1) - 1) // 2 if is_past_limit else 3 * ids[sprout] + 1
        ids |= {child: first + _STEPS.index(steps[child]) for child in sprout.children}
    return ids
