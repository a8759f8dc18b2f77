"""Sums for each node, with no feature to group by."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sqltree.arrays import Ints, as_numpy
from sqltree.counting.aggregation import CLASS, Summation
from sqltree.counting.encoded_table import EncodedTable
from sqltree.counting.results import source_changed
from sqltree.engines.base import Engine
from sqltree.model.tree import Member
from sqltree.objectives.sums import ROWS
from sqltree.sql.expressions import Expr, Relation, column, literal, select
from sqltree.sql.routing import node_id_by


def sums_by_keys(
    engine: Engine, relation: Relation, keys: Mapping[str, Expr], aggregation: Summation, where: Expr | None = None
) -> tuple[Ints, Ints]:
    """In one scan, each combination of whole-number keys that some row has, and its sums.

    The first array has a row for each combination, in order. The second has a column for each.
    """
    rows = select({**keys, **aggregation.columns}, relation, where=where)
    grouping: dict[str, Expr] = {name: column(name) for name in (*keys, *aggregation.keys)}
    result = engine.fetch(select(grouping | aggregation.measures, rows, group_by=list(grouping.values())))
    found, cell = np.unique(np.stack([as_numpy(result[name]) for name in keys], axis=1), axis=0, return_inverse=True)
    return found, aggregation.sums(result, cell.reshape(-1), len(found))


def total_sums(table: EncodedTable) -> Ints:
    """The sums of all the table's rows. Unless they are filtered or stand for others, the dataset has counted them."""
    only_counts_classes = table.aggregation.columns == {CLASS: column(CLASS)}
    if only_counts_classes and table.where is None and table.dataset.source.is_in_memory:
        return np.array(table.dataset.class_rows, dtype=np.int64)
    _, sums = sums_by_keys(table.engine, table.relation, {"root": literal(0)}, table.aggregation, table.where)
    totals: Ints = sums.sum(axis=1)
    is_whole = table.where is None and ROWS not in table.aggregation.columns
    if is_whole and table.aggregation.objective.rows(totals) != table.dataset.rows:
        raise source_changed()
    return totals


def recounted(member: Member, table: EncodedTable, node_id: Expr | None = None) -> Member:
    """The same tree with every node's sums taken from the table's rows, in one scan. Its estimates are not updated.

    `node_id` is where each row stops, if the table already holds that.
    """
    keys = {"node_id": node_id or node_id_by(member, table.condition)}
    node_ids, stopped = sums_by_keys(table.engine, table.relation, keys, table.aggregation, table.where)
    sums = {node.node_id: np.zeros(len(stopped), dtype=np.int64) for node in member.nodes}
    sums |= zip(node_ids[:, 0].tolist(), stopped.T, strict=True)
    for node in reversed(member.nodes):
        if node.parent_id is not None:
            sums[node.parent_id] += sums[node.node_id]
    units = table.aggregation.units(sums[member.root.node_id])
    nodes = (replace(node, sums=member.objective.named(sums[node.node_id] * units)) for node in member.nodes)
    return replace(member, nodes=tuple(nodes))
