"""Which of a level's nodes each training row is in."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from sqltree.counting.encoded_table import NODE, EncodedTable
from sqltree.counting.level import Level
from sqltree.counting.routing_table import IN_A_LEAF, advance_statement, update_statement
from sqltree.model.tree import Member
from sqltree.sql.expressions import Expr, all_of, apply, case, column, literal, not_null, select
from sqltree.sql.routing import node_id_by

SLOT = "slot"
_AT_ROOT = -1


class RowSlots:
    """Follows a growing tree, starting at its root. A statement finds a row's node by the CASE that scoring uses."""

    def __init__(self, table: EncodedTable) -> None:
        self._table = table
        self.is_at_root = True

    def advance(self, tree: Member, above: Level, level: Level) -> None:
        """Move the rows from the nodes of the level above into those of this level. `tree` has both."""
        self._tree, self._level, self.is_at_root = tree, level, False
        self._slot_by_range: dict[range, Expr] = {}

    def rows(self, slots: range, feature_columns: Sequence[str]) -> exp.Select:
        """The rows in these slots, with the column SLOT, those of the aggregation, and these."""
        table = self._table
        columns = {**table.aggregation.columns, **{name: column(name) for name in feature_columns}}
        if self.is_at_root:
            return select({SLOT: table.engine.shapes.code(literal(0), 1)} | columns, table.relation, where=table.where)
        return self._rows_below_root(slots, columns)

    def _rows_below_root(self, slots: range, columns: Mapping[str, Expr]) -> exp.Select:
        table = self._table
        if slots not in self._slot_by_range:
            slot = self._from_root({self._level.nodes[slot].node_id: slot for slot in slots}, otherwise=None)
            self._slot_by_range[slots] = table.engine.shapes.code(slot, slots.stop)
        rows = select({SLOT: self._slot_by_range[slots], **columns}, table.relation, where=table.where)
        # Named one by one, so that a statement can leave out those that it does not read.
        return select({name: column(name) for name in (SLOT, *columns)}, rows, where=not_null(column(SLOT)))

    def _from_root(self, numbers: Mapping[int, int], otherwise: int | None) -> Expr:
        """The number that is given for a row's node."""
        tree = _paths_to(self._tree, numbers)
        return node_id_by(tree, self._table.condition, lambda node: literal(numbers.get(node.node_id, otherwise)))


class StoredRowSlots(RowSlots):
    """Each row keeps a number for its node, and one UPDATE moves all rows a level down.

    The cost of a level then does not grow with its nodes.
    """

    _first_number = _AT_ROOT
    """What the column holds for slot 0. Numbers only rise, so rows in leaves need no update."""

    def advance(self, tree: Member, above: Level, level: Level) -> None:
        super().advance(tree, above, level)
        table = self._table
        if self._first_number != _AT_ROOT:
            old_numbers = _numbers(above, self._first_number)
            self._first_number += len(above.nodes)
            table.engine.run(advance_statement(table, tree, old_numbers, _numbers(level, self._first_number)))
        else:
            # Every row is written, so that none keeps a number from an earlier tree.
            self._first_number = IN_A_LEAF + 1
            number = self._from_root(_numbers(level, self._first_number), otherwise=IN_A_LEAF)
            number = number if table.where is None else case([(table.where, number)], literal(IN_A_LEAF))
            table.engine.run(update_statement(table, number))

    def _rows_below_root(self, slots: range, columns: Mapping[str, Expr]) -> exp.Select:
        first, number = self._first_number, column(NODE)
        slot = self._table.engine.shapes.code(apply(exp.Sub, number, first), slots.stop)
        is_wanted = all_of([apply(exp.GTE, number, first + slots.start), apply(exp.LT, number, first + slots.stop)])
        return select({SLOT: slot, **columns}, self._table.relation, where=is_wanted)


def _numbers(level: Level, first_number: int) -> dict[int, int]:
    return {node.node_id: number for number, node in enumerate(level.nodes, first_number)}


def _paths_to(tree: Member, node_ids: Iterable[int]) -> Member:
    """The part of the tree that leads to these nodes."""
    kept: set[int] = set()
    for end in node_ids:
        node_id: int | None = end
        while node_id is not None and node_id not in kept:
            kept.add(node_id)
            node_id = tree.by_id[node_id].parent_id
    return replace(tree, nodes=tuple(tree.by_id[node_id] for node_id in sorted(kept)))


def row_slots(table: EncodedTable) -> RowSlots:
    return StoredRowSlots(table) if table.has_node_column else RowSlots(table)
