"""What --sample changes for a scorecard: a sample gives its segments and points, and all the rows give the rest."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace

from sqlglot import exp

from sqltree.arrays import Ints
from sqltree.counting.by_node import recounted
from sqltree.counting.encoded_table import EncodedTable
from sqltree.counting.routed_rows import RoutedRows
from sqltree.counting.sample import Sample
from sqltree.data.targets.survival import SurvivalTarget
from sqltree.growth.scorecard.card import Card, Scorecard, finished
from sqltree.model.branches import Branch, BranchKind
from sqltree.model.completion import completed, without_idle_missing
from sqltree.model.tree import Member
from sqltree.options.growth_options import GrowthOptions
from sqltree.sql.expressions import Expr, apply

_STANDARD_ERRORS = 5
_SPARE_DRAWN_ROWS = 8


@dataclass(frozen=True, kw_only=True)
class _Segmented(EncodedTable):
    """Rows that no longer have their features, only the node that they reached in each tree."""

    tests: Mapping[Branch, Expr]

    def condition(self, branch: Branch) -> Expr:
        """Every row is in a segment, so none takes any other branch."""
        return self.tests.get(branch, exp.false())


def sample_columns(sample: Sample) -> dict[str, Expr]:
    """What the sample's encoded table must keep for `as_counted_in_rounds`."""
    return sample.columns | ({} if sample.follow_up is None else sample.follow_up.columns)


def as_counted_in_rounds(sample: Sample, encoded: EncodedTable) -> EncodedTable:
    """For time to an event it has the rows' times, since each round learns the baseline hazard anew."""
    table, whole = sample.standing_for_all(encoded), sample.whole.dataset.outcome
    if sample.follow_up is None or not isinstance(whole, SurvivalTarget):
        return table
    outcome = replace(whole, follow_up=sample.follow_up, counted=table.dataset.outcome.counted)
    return replace(table, dataset=replace(table.dataset, outcome=outcome))


def with_safe_floor(options: GrowthOptions, sample: Sample) -> GrowthOptions:
    """No segment is pruned afterwards, so --min-leaf gets a margin that the sample's errors all but never exceed."""
    floor, spacing = options.floor(sample.rows), math.ceil(1 / min(sample.rates))
    margin = _STANDARD_ERRORS * math.sqrt(floor * spacing) + _SPARE_DRAWN_ROWS * spacing
    return replace(options, min_leaf=min(floor + int(margin), floor * spacing))


def for_all_values(card: Card, levels: Mapping[str, Sequence[str]]) -> Card:
    """Each feature's largest segment also takes what the sample lacked. `levels` are those of all the rows."""

    def listing(branch: Branch | None) -> Branch | None:
        # A level that no row had must stay outside every segment, to get the neutral points.
        if branch is None or branch.kind is not BranchKind.NOT_EQUAL:
            return branch
        barred = {*branch.levels, *branch.special, *branch.excluded}
        return replace(
            branch, kind=BranchKind.IN, levels=tuple(own for own in levels[branch.feature] if own not in barred)
        )

    trees = (completed(tree, levels) for tree in card.trees)
    listed = (
        replace(tree, nodes=tuple(replace(own, branch=listing(own.branch)) for own in tree.nodes)) for tree in trees
    )
    return replace(card, trees=tuple(listed))


def on_all_rows(card: Card, routed: RoutedRows, table: EncodedTable, totals: Ints, options: GrowthOptions) -> Scorecard:
    """`table` and `totals` have the routed rows' sums for the model's objective."""
    trees: list[Member] = []
    tests: dict[Branch, Expr] = {}
    for position, tree in enumerate(card.trees):
        node_id = routed.node_id(position)
        counted = recounted(replace(tree, objective=table.aggregation.objective), table, node_id)
        trees.append(without_idle_missing(counted, routed.missing_by_node(position)))
        tests |= {own.branch: apply(exp.EQ, node_id, own.node_id) for own in trees[-1].nodes if own.branch}
    segmented = _Segmented(**{own.name: getattr(table, own.name) for own in fields(table)}, tests=tests)
    return finished(replace(card, trees=tuple(trees)), segmented, totals, options)
