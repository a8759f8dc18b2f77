"""The one scan that sends all rows through the trees that were grown on a sample, and what is read from its result."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from sqlglot import exp

from sqltree.counting.aggregation import FREQUENCY
from sqltree.counting.all_rows import AllRows
from sqltree.counting.by_time import follow_up_columns
from sqltree.counting.encoded_table import EncodedTable
from sqltree.counting.gaps import gaps_without_nan, held, missing_count
from sqltree.data.targets.survival import SurvivalTarget
from sqltree.model.completion import is_left_incomplete
from sqltree.model.tree import Member
from sqltree.objectives.sums import ROWS
from sqltree.sql.expressions import Expr, Type, cast, column, select, whole_sum
from sqltree.sql.routing import node_id_by


@dataclass(frozen=True)
class RoutedRows:
    table: EncodedTable
    """It has no features. Each of its rows holds the sums of the training rows that stop at the same nodes."""
    missing_columns: Mapping[str, str]
    """By feature, the table's column that counts its missing rows. Each has one that an "or missing" needs."""
    missing_rows: Mapping[str, int]
    """Of each feature, in all the rows."""

    def node_id(self, tree: int) -> Expr:
        """Where the rows stop in the tree at this position."""
        return column(_node_column(tree))

    def missing_by_node(self, tree: int) -> dict[int, dict[str, int]]:
        """For each node at which rows stop, how many of them lack each of the features in `missing_columns`."""
        return _missing_by_node(self.table, self.node_id(tree), self.missing_columns)


@contextmanager
def routed_rows(table: AllRows, trees: Sequence[Member]) -> Iterator[RoutedRows]:
    """The trees must have been `completed`."""
    aggregation, dataset = table.aggregation, table.dataset
    gaps = gaps_without_nan(dataset) if table.has_scan_to_spare else {}
    table = replace(table, without_nan=gaps)
    widened = {node.branch.feature for tree in trees for node in tree.nodes if node.branch and node.branch.or_missing}
    missing_columns = {
        name: f"missing{at}"
        for name, at in table.positions.items()
        if name not in gaps or (gaps[name] and name in widened)
    }

    stored: dict[str, Expr] = {
        name: column(name) for name in (*aggregation.keys, *(own.name for own in aggregation.terms))
    }
    if isinstance(target := dataset.outcome, SurvivalTarget):
        follow_up = replace(target.follow_up, frequency=column(FREQUENCY))
        dataset = replace(dataset, outcome=replace(target, follow_up=follow_up))
    with table.engine.scratch(_sums_by_nodes(table, trees, missing_columns)) as relation:
        routed = EncodedTable(dataset, relation, replace(aggregation, columns=stored), table.encodings, [], [], False)
        by_node = _missing_by_node(routed, column(_node_column(0)), missing_columns).values()
        found = gaps | {name: sum(counts[name] for counts in by_node) for name in missing_columns}
        yield RoutedRows(routed, missing_columns, {own.name: found[own.name] for own in dataset.features})


def _sums_by_nodes(table: AllRows, trees: Sequence[Member], missing_columns: Mapping[str, str]) -> exp.Select:
    aggregation = table.aggregation
    keys = {
        _node_column(at): cast(node_id_by(tree, table.condition, can_stop=is_left_incomplete), Type.INT)
        for at, tree in enumerate(trees)
    }
    keys |= {name: column(name) for name in (*aggregation.keys, *follow_up_columns(table.dataset)) if name != FREQUENCY}
    values, frequency = {}, column(FREQUENCY) if FREQUENCY in aggregation.columns else None
    sums = dict(zip((term.name for term in aggregation.terms), aggregation.measures.values(), strict=True))
    for feature, name in missing_columns.items():
        at = table.positions[feature]
        values[name] = held(table.stored(at), table.special_code(at))
        sums[name] = missing_count(column(name), frequency)
    rows = select(keys | values | dict(aggregation.columns), table.relation, where=table.where)
    grouping: dict[str, Expr] = {name: column(name) for name in keys}
    totals = {f"total_{name}": own for name, own in sums.items()}
    summed = select(grouping | totals, rows, group_by=list(grouping.values()))
    # Named only now, because on ClickHouse an alias hides the column that it sums.
    named = {name: column(f"total_{name}") for name in sums} | {FREQUENCY: column(f"total_{ROWS}")}
    return select(grouping | named, summed)


def _missing_by_node(routed: EncodedTable, node_id: Expr, columns: Mapping[str, str]) -> dict[int, dict[str, int]]:
    measures = {"node_id": node_id} | {f"total_{name}": whole_sum(column(name)) for name in columns.values()}
    result = routed.engine.fetch(select(measures, routed.relation, group_by=[node_id]))
    rows = zip(*(part.to_pylist() for part in result.columns), strict=True)
    return {node: dict(zip(columns, counts, strict=True)) for node, *counts in rows}


def _node_column(tree: int) -> str:
    return f"node{tree}"
