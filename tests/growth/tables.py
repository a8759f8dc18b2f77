"""Seeded tables, and ways to compare the trees grown on them."""

import numpy as np
import pyarrow as pa


def random_table(seed, rows=120, classes=2, decimals=1):
    """Numbers, whole numbers and categories, with gaps that say something about the class."""
    random = np.random.default_rng(seed)
    a, b, k = (
        random.normal(size=rows).round(decimals),
        random.lognormal(size=rows).round(decimals),
        random.poisson(3, rows),
    )
    colour, size = random.integers(5, size=rows), random.integers(3, size=rows)
    gaps = random.random((3, rows)) < [[0.15], [0.3], [0.1]]
    signal = 1.2 * a + (b > 1) + 1.5 * (colour % 2) + gaps[1] - 0.3 * k + random.normal(size=rows)
    y = np.searchsorted(np.quantile(signal, np.arange(1, classes) / (classes - 0.6)), signal)
    return pa.table(
        {
            "a": pa.array(a, mask=gaps[0]),
            "b": pa.array(b, mask=gaps[1]),
            "colour": pa.array([f"colour {index}" for index in colour], mask=gaps[2]),
            "k": k,
            "size": [("S", "M", "L")[index] for index in size],
            "y": [f"class {index}" for index in y],
        }
    )


def amounts_table(seed, kind, rows=200):
    """The same features. The target is a long-tailed `number`, or for a `rate` overdispersed events in a time `t`."""
    table, random = random_table(seed, rows, classes=3), np.random.default_rng(seed)
    level = np.array([int(label[-1]) for label in table["y"].to_pylist()])
    table = table.drop_columns("y")
    if kind == "number":
        return table.append_column("y", [3 * level + random.lognormal(size=rows)])
    time = random.uniform(0.1, 3, rows)
    events = random.poisson(time * 3.0**level * random.gamma(5, 0.2, rows))
    return table.append_column("y", [events]).append_column("t", [time])


def nested(member, node=None):
    """A tree in the form that the naive one has."""
    node = node or member.root
    children = member.children[node.node_id]
    if labels := member.objective.class_labels:
        counts = {label: rows for label, rows in zip(labels, node.rows, strict=True) if rows}
    else:
        observed = member.objective.observed(member.objective.as_array([node.sums])).item()
        counts = {"rows": node.row_count, "observed": observed}
    cuts = tuple(child.branch.upper for child in children if child.branch.upper is not None)
    return counts, node.split_feature, cuts, [nested(member, child) for child in children]


def outline_of(tree):
    """Everything about a tree's nodes but their runner-ups."""
    return [
        (node.node_id, node.path, node.branch, node.rows, node.prediction, node.stop_reason)
        for member in tree.model.members
        for node in member.nodes
    ]


def readings_table(varying, rows):
    """Ten fractional features from twelve stations. "all", "one" or "none" of them vary within a station."""
    random = np.random.default_rng(0)
    values = random.normal(size=(12, 10))[random.integers(0, 12, rows)]
    moving = {"all": slice(None), "one": slice(1, 2), "none": slice(0)}[varying]
    values[:, moving] += random.normal(size=values.shape)[:, moving]
    values[::50, 0], values[::70, 2] = 1e20, -np.inf
    columns = {f"m{at:02}": own.round(3) for at, own in enumerate(values.T)}
    return pa.table(columns | {"y": values[:, 0] + values[:, 1] + random.normal(size=rows) > 0})
