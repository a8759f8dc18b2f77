"""How sure a share is."""

import math
from collections.abc import Sequence

from sqltree.model.tree import Node

_Z_95 = 1.959963984540054


def wilson_interval(events: float, total: float) -> tuple[float, float]:
    """The 95% Wilson interval, which stays honest with few events or none."""
    if total <= 0:
        return 0.0, 1.0
    centre = events + _Z_95**2 / 2
    reach = _Z_95 * math.sqrt(max(0.0, events * (total - events) / total) + _Z_95**2 / 4)
    return max(0.0, (centre - reach) / (total + _Z_95**2)), min(1.0, (centre + reach) / (total + _Z_95**2))


def weighted_interval(own: float, own_squares: float, rest: float, rest_squares: float) -> tuple[float, float]:
    """For the share own / (own + rest): Wilson's, at the number of unweighted rows that has the same variance."""
    total = own + rest
    if total <= 0:
        return 0.0, 1.0
    share = own / total
    if own > 0 and rest > 0:
        row_weight = (1 - share) * own_squares / own + share * rest_squares / rest
    else:
        row_weight = (own_squares + rest_squares) / total
    return wilson_interval(own / row_weight, total / row_weight)


def class_interval(nodes: Sequence[Node], index: int) -> tuple[float, float]:
    """For one class's share of these nodes. They keep no squared weights, so a node's rows of a class weigh alike."""
    weights, squares = [0.0, 0.0], [0.0, 0.0]
    for node in nodes:
        for position, (weight, rows) in enumerate(zip(node.weights, node.rows, strict=True)):
            weights[position != index] += weight
            squares[position != index] += weight**2 / max(rows, 1)
    return weighted_interval(weights[0], squares[0], weights[1], squares[1])
