"""Removing the subtrees that do not pay for the search that found them."""

from sqltree.growth.sprout import Sprout
from sqltree.model.tree import Stop

MOST_WEAK_IN_A_ROW = 2
"""A weak split may open up strong ones. After this many it hardly ever does, and growing on is most of the work."""


def prune(root: Sprout, keep_root: bool) -> None:
    """From the leaves up, keep a subtree only if its evidence exceeds its charges.

    Error rate plays no part: on a rare outcome no split lowers it, and every tree would be a bare root.
    """
    worth: dict[Sprout, float] = {}
    for sprout in reversed(list(root.breadth_first())):
        if not sprout.children:
            continue
        total = sprout.evidence - sprout.charges + sum(worth.get(child, 0.0) for child in sprout.children)
        if total > 0 or (keep_root and sprout is root):
            worth[sprout] = total
        else:
            sprout.children, sprout.stop = [], Stop.PRUNED
