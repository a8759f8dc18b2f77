"""Histograms: sums for each node of a level, by each value or bin of each feature."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np
import pyarrow as pa
from sqlglot import exp

from sqltree.arrays import Flags, Ints, as_numpy, changes
from sqltree.counting import binning
from sqltree.counting.aggregation import CLASS
from sqltree.counting.batches import batches_of, most_sums
from sqltree.counting.code_sums import CodeBook, CodeSums
from sqltree.counting.encoded_table import ColumnGroup, EncodedTable
from sqltree.counting.encoding import Coding, Encoding
from sqltree.counting.level import Level
from sqltree.counting.results import source_changed
from sqltree.counting.row_slots import SLOT, row_slots
from sqltree.features.feature import Kind
from sqltree.model.tree import Member
from sqltree.objectives.sums import ROWS
from sqltree.splitting.histogram import Histogram, entry_order, float_keys, merged
from sqltree.splitting.search import SpecialSums
from sqltree.sql.expressions import Expr, Relation, Type, any_of, apply, case, cast, column, not_null, select
from sqltree.sql.grouping import ITEM, VALUE, Grouping

MOST_ROWS_REFINED_WHOLE = 2_000
"""In a node this small, choosing bins to refine costs more than counting all its values."""
_SLOT_AND_CLASS = "slot_and_class"


class HistogramCounter:
    """Counts one tree's levels in turn, starting with the root's."""

    def __init__(self, table: EncodedTable, level: Level) -> None:
        self._table, self.level = table, level
        self._slots = row_slots(table)
        coded = [group for group in table.groups if group.is_coded]
        self._code_book = CodeBook(table.encodings, coded[0].features) if coded else None
        self._most_entries = most_sums(table.engine.options) // len(level.totals)
        self._code_sums: CodeSums | None = None
        self._parent_sums: CodeSums | None = None

    @property
    def can_subtract(self) -> bool:
        """Whether this level's histograms were kept, so that the next level's largest children need no counting."""
        return self._code_sums is not None

    def advance(self, tree: Member, level: Level) -> None:
        """Go on to the next level of the tree."""
        self._slots.advance(tree, self.level, level)
        self.level, self._parent_sums, self._code_sums = level, self._code_sums, None

    def rows(self, slots: range, feature_columns: Sequence[str]) -> exp.Select:
        """The rows in these slots, with the column SLOT, those of the aggregation, and these."""
        return self._slots.rows(slots, feature_columns)

    def histograms(self) -> Iterator[Histogram]:
        """The histograms of the level's open nodes, in pieces that fit in memory. No run is divided between two."""
        for group in self._table.groups:
            for histogram in self._by_code(group) if self._code_book and group.is_coded else self._by_value(group):
                node_rows = self._table.aggregation.objective.term(self.level.totals, ROWS)
                present = self._table.aggregation.objective.term(histogram.present, ROWS)
                if (present > node_rows[:, histogram.node[histogram.starts]]).any():
                    raise source_changed()
                yield histogram

    def special_sums(self) -> SpecialSums | None:
        """The sums of each special code in each open node, from one statement. None if no feature has any codes."""
        table, names = self._table, list(self._table.special_columns.values())
        if not names:
            return None
        features = list(table.special_columns)
        group = ColumnGroup(features, [column(name) for name in names], names)
        result = self._count_batch(group, range(len(features)), self.level.open_slots)
        most_codes = max(len(table.encodings[feature].feature.special_codes) for feature in features)
        shape = most_codes, len(self.level.nodes), len(features) + 1
        slot, label = self._slot_and_class(result)
        places = as_numpy(result[VALUE]), slot, as_numpy(result[ITEM])
        sums = table.aggregation.sums(result, np.ravel_multi_index(places, shape), math.prod(shape), label)
        columns = np.full(len(table.encodings), len(features))
        columns[features] = range(len(features))
        return SpecialSums(sums.reshape(-1, *shape), columns)

    def values_in(self, bins: Histogram, is_whole: Flags | None = None) -> Histogram:
        """The same rows as these entries, which are refinable bins, counted by value.

        `is_whole` marks the nodes that have all their bins among them, which makes for a shorter statement.
        """
        is_whole = np.zeros(len(self.level.nodes), dtype=bool) if is_whole is None else is_whole
        table, slots = self._table, range(int(bins.node[0]), int(bins.node[-1]) + 1)
        picked: dict[str, Expr] = {}
        groups = []
        for group in table.refinable:
            features = sorted(set(group.features).intersection(bins.feature[bins.starts].tolist()))
            names = [f"picked_{feature}" for feature in features]
            for feature, name in zip(features, names, strict=True):
                picked[name] = case([(self._is_in(bins.take(bins.feature == feature), is_whole), table.value(feature))])
            groups += [ColumnGroup(features, [column(name) for name in names], names)] if features else []
        passed: dict[str, Expr] = {name: column(name) for name in (SLOT, *table.aggregation.columns)}
        query = select(passed | picked, self._slots.rows(slots, table.feature_columns))
        query = select([exp.Star()], query, where=any_of(not_null(column(name)) for name in picked))
        rows = min(table.dataset.stored_rows, int(table.aggregation.objective.rows(bins.sums).sum()))
        with self._worked_out_once(query) as source:
            values = merged([self._value_histogram(own.features, self._count(source, own, rows)) for own in groups])
        if not np.array_equal(values.present, bins.present):
            raise source_changed()
        return values

    def _is_in(self, bins: Histogram, is_whole: Flags) -> Expr:
        """True for the rows in these bins of one feature."""
        feature, shapes, slot_count = int(bins.feature[0]), self._table.engine.shapes, len(self.level.nodes)
        encoding, slot = self._table.encodings[feature], cast(column(SLOT), Type.INT)
        code_count = len(encoding.upper_edges)
        in_whole_node = is_whole[bins.node]
        cells = (bins.node * code_count + encoding.codes_of(bins.key))[~in_whole_node].tolist()
        cell = apply(exp.Add, apply(exp.Mul, slot, code_count), self._table.code(feature))
        tests = [shapes.code_among(cell, cells, slot_count * code_count)] if cells else []
        if in_whole_node.any():
            tests.append(shapes.code_among(slot, np.unique(bins.node[in_whole_node]).tolist(), slot_count))
        return any_of(tests)

    @property
    def _node_rows(self) -> Ints:
        return self._table.aggregation.objective.rows(self.level.totals)

    def _by_code(self, group: ColumnGroup) -> Iterator[Histogram]:
        book, level = self._code_book, self.level
        assert book is not None
        is_refinable = [self._table.encodings[at].coding is Coding.REFINABLE_BINS for at in group.features]
        batches = self._batches(np.where(is_refinable, MOST_ROWS_REFINED_WHOLE, book.sizes))
        if len(batches) > 1:
            for features, slots in batches:
                yield book.histogram(self._code_sums_of(book, group, features, slots), slots.start)
            return
        if self._parent_sums is None or level.first_derived == len(level.nodes):
            sums = self._code_sums_of(book, group, *batches[0])
        else:
            counted = self._code_sums_of(book, group, batches[0][0], range(level.first_derived))
            sums = book.with_derived(counted, self._parent_sums, level, self._table.aggregation.objective)
        self._code_sums = sums if len(sums.cells) else None
        yield book.histogram(sums, level.first_open)

    def _code_sums_of(self, book: CodeBook, group: ColumnGroup, features: range, slots: range) -> CodeSums:
        result = self._count_batch(group, features, slots)
        item = as_numpy(result[ITEM]) + features.start
        slot, label = self._slot_and_class(result)
        cells, cell_of_row = book.cells(slot, item, as_numpy(result[VALUE]))
        return CodeSums(cells, self._table.aggregation.sums(result, cell_of_row, len(cells), label))

    def _by_value(self, group: ColumnGroup) -> Iterator[Histogram]:
        encodings, rows = self._table.encodings, self._table.dataset.stored_rows
        for features, slots in self._batches(np.array([len(encodings[at].levels) or rows for at in group.features])):
            result = self._count_batch(group, features, slots)
            yield self._value_histogram(group.features[features.start : features.stop], result)

    def _batches(self, most_values: Ints) -> list[tuple[range, range]]:
        rows = np.minimum(self._node_rows, self._table.dataset.stored_rows)
        return list(batches_of(most_values, rows, self.level.open_slots, self._most_entries))

    def _count_batch(self, group: ColumnGroup, features: range, slots: range) -> pa.Table:
        table, own = self._table, slice(features.start, features.stop)
        columns = group.columns[own] if len(group.columns) == len(group.features) else group.columns
        batch = ColumnGroup(group.features[own], group.values[own], columns, group.is_coded)
        rows = table.dataset.stored_rows * int(self._node_rows[slots.start : slots.stop].sum()) // table.dataset.rows
        query = self._slots.rows(slots, columns)
        if self._slots.is_at_root:
            return self._count(query, batch, rows)
        with self._worked_out_once(query, table.engine.shapes.stores_level_rows(len(features))) as source:
            return self._count(source, batch, rows)

    def _worked_out_once(self, query: exp.Query, is_stored: bool = True) -> AbstractContextManager[Relation]:
        engine = self._table.engine
        if self._table.dataset.stored_rows <= binning.MOST_ROWS_UNCODED:
            return nullcontext(query)
        return engine.scratch(query) if is_stored else nullcontext(engine.unmerged(query))

    def _count(self, source: Relation, group: ColumnGroup, rows: int) -> pa.Table:
        aggregation, engine = self._table.aggregation, self._table.engine
        keys = aggregation.keys
        if not self._slots.is_at_root:
            # Grouping by one key is quicker than by two.
            class_count, keys = aggregation.objective.class_count, [_SLOT_AND_CLASS]
            both: Expr = column(SLOT)
            if aggregation.keys:
                both = apply(exp.Add, apply(exp.Mul, cast(both, Type.INT), class_count), column(CLASS))
            passed = {name: column(name) for name in (*aggregation.summed_columns, *group.columns)}
            source = select(
                {_SLOT_AND_CLASS: engine.shapes.code(both, len(self.level.nodes) * class_count)} | passed, source
            )
        grouping = Grouping(
            source,
            group.values,
            keys=keys,
            measures=aggregation.measures,
            carried=aggregation.summed_columns,
            source_rows=rows,
            key_count=len(self.level.nodes) * aggregation.objective.class_count,
            is_coded=group.is_coded,
        )
        return engine.count_each(grouping)

    def _slot_and_class(self, result: pa.Table) -> tuple[Ints, Ints]:
        aggregation = self._table.aggregation
        if self._slots.is_at_root:
            return np.zeros(len(result), dtype=np.int64), aggregation.class_of(result)
        if result[_SLOT_AND_CLASS].null_count:
            raise source_changed()
        return np.divmod(as_numpy(result[_SLOT_AND_CLASS]), aggregation.objective.class_count)

    def _value_histogram(self, features: Sequence[int], result: pa.Table) -> Histogram:
        encodings, item = [self._table.encodings[feature] for feature in features], as_numpy(result[ITEM])
        key = histogram_keys(encodings, item, result[VALUE])
        slot, label = self._slot_and_class(result)
        order = entry_order(slot, item, key)
        is_new = changes(slot[order], item[order], key[order])
        firsts, entry_of_row = order[is_new], np.empty(len(order), dtype=np.int64)
        entry_of_row[order] = is_new.cumsum() - 1
        sums = self._table.aggregation.sums(result, entry_of_row, len(firsts), label)
        return Histogram(slot[firsts], np.array(features)[item[firsts]], key[firsts], np.zeros(len(firsts), bool), sums)


def histogram_keys(encodings: Sequence[Encoding], items: Ints, values: pa.ChunkedArray) -> Ints:
    if encodings[0].coding is Coding.NONE and not encodings[0].kind.is_ordered:
        return _level_keys([encoding.level_positions for encoding in encodings], items, values)
    numbers, is_float = as_numpy(values), np.array([encoding.kind is Kind.NUMBER for encoding in encodings])
    if not is_float.any():
        return numbers.astype(np.int64, copy=False)
    keys, is_whole = float_keys(numbers.astype(np.float64, copy=False)), ~is_float[items]
    keys[is_whole] = numbers[is_whole]
    return keys


def _level_keys(positions: Sequence[Mapping[str, int]], items: Ints, levels: pa.ChunkedArray) -> Ints:
    pairs = zip(items.tolist(), levels.to_pylist(), strict=True)
    try:
        return np.fromiter((positions[item][level] for item, level in pairs), np.int64, len(items))
    except KeyError:
        raise source_changed() from None
