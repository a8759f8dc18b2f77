"""Features that all but give the target away."""

import math

import numpy as np

from sqltree.model.tree import Member, Model
from sqltree.splitting.criteria import information

_SUSPECT_SHARE = 0.85
_FEWEST_ROWS = 20


def giveaways(model: Model) -> dict[str, float]:
    """The features that alone remove nearly all doubt about the class, with the share that each removes."""
    if model.rows_used < _FEWEST_ROWS:
        return {}
    shares = [_shares_explained(member) for member in model.members]
    # In a one-vs-rest model, a feature that marks out one class has not given away the others.
    overall = {feature: sum(own.get(feature, 0.0) for own in shares) / len(shares) for feature in shares[0]}
    return {feature: min(share, 1.0) for feature, share in overall.items() if share >= _SUSPECT_SHARE}


def _shares_explained(member: Member) -> dict[str, float]:
    root = member.root
    if root.split_feature is None:
        return {}
    bits = float(information(np.array(root.weights))) / math.log(2)
    gained, pending = 0.0, [root]
    while pending:
        node = pending.pop()
        if node.split_feature == root.split_feature:
            gained += node.weight * (node.gain or 0.0)
            pending += member.children[node.node_id]
    rivals = {rival.feature: root.weight * rival.gain / bits for rival in root.runners_up}
    return {root.split_feature: gained / bits} | {
        name: share for name, share in rivals.items() if name != root.split_feature
    }
