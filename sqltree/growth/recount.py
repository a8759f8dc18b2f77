"""What --sample changes in growing a tree: the options used on the sample, and the recount over all the rows."""

import math
from dataclasses import replace

from sqltree.counting.by_node import recounted
from sqltree.counting.by_time import with_counted_curves
from sqltree.counting.encoded_table import EncodedTable
from sqltree.counting.routed_rows import RoutedRows
from sqltree.growth.leaf_limit import within_leaf_limit
from sqltree.model.completion import without_idle_missing
from sqltree.model.pruning import pruned
from sqltree.model.rescoring import rescored
from sqltree.model.tree import Member
from sqltree.options.growth_options import GrowthOptions
from sqltree.sql.expressions import Expr

_STANDARD_ERRORS = 3


def options_on_sample(options: GrowthOptions, rows: int, least_rate: float) -> GrowthOptions:
    """Pruning waits for all the rows. As the sample only estimates a branch's rows, --min-leaf gets a margin."""
    floor = options.floor(rows)
    margin = _STANDARD_ERRORS * math.sqrt(floor * (1 / least_rate - 1))
    return replace(options, prune=False, max_leaves=None, min_leaf=floor + min(int(margin), floor - 1))


def on_all_rows(
    tree: Member, routed: RoutedRows, position: int, table: EncodedTable, options: GrowthOptions, feature_charge: float
) -> Member:
    """The routed tree at this position, judged and pruned by all the rows. `table` has their sums for its objective."""
    objective, node_id = table.aggregation.objective, routed.node_id(position)
    grown = recounted(replace(tree, objective=objective), table, node_id)
    grown = without_idle_missing(grown, routed.missing_by_node(position))
    tree = rescored(grown, options, feature_charge)
    if options.prune:
        tree = pruned(tree, keep_root=options.first_split is not None)
    tree = within_leaf_limit(tree, options)
    return with_counted_curves(tree, table, _node_after_pruning(grown, tree, node_id, table))


def _node_after_pruning(grown: Member, kept: Member, node_id: Expr, table: EncodedTable) -> Expr:
    stops: dict[int, int] = {}
    for node in grown.nodes:
        is_kept = node.node_id in kept.by_id
        stops[node.node_id] = node.node_id if is_kept or node.parent_id is None else stops[node.parent_id]
    return table.engine.shapes.pick(node_id, stops)
