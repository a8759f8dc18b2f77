"""The stored tables: their names and columns, and the statements that create them."""

from collections.abc import Mapping

from sqlglot import exp

from sqltree.sql.expressions import Expr, Type, aliased, apply, cast, column, name, select, table

FORMAT_VERSION = 1
"""Raised only when an older release would misread what is written. Every earlier format must go on loading."""

TREES = "sqltree_trees"
NODES = "sqltree_nodes"
NODE_CLASSES = "sqltree_node_classes"
BRANCH_LEVELS = "sqltree_branch_levels"
RUNNERS_UP = "sqltree_runners_up"
FEATURES = "sqltree_features"
FEATURE_VALUES = "sqltree_feature_values"
OPTIONS = "sqltree_options"

TEXT, WHOLE, REAL, FLAG, TIME = Type.TEXT, Type.BIGINT, Type.DOUBLE, Type.BOOLEAN, Type.TIMESTAMPNTZ

KEY = {"tree_name": TEXT, "tree_version": WHOLE, "tree_id": TEXT}
_NODE_KEY = KEY | {"member": WHOLE, "node_id": WHOLE}

TABLES: Mapping[str, Mapping[str, Type]] = {
    TREES: KEY
    | {
        "save_number": WHOLE,
        "format_version": WHOLE,
        "created_at": TIME,
        "target": TEXT,
        "positive_class": TEXT,
        "member_count": WHOLE,
        "leaf_count": WHOLE,
        "depth": WHOLE,
        "rows_used": WHOLE,
        "rows_without_target": WHOLE,
        "source": TEXT,
        "source_filter": TEXT,
        "weight_column": TEXT,
        "frequency_column": TEXT,
        "options": TEXT,
    },
    NODES: _NODE_KEY
    | {
        "parent_id": WHOLE,
        "path": TEXT,
        "depth": WHOLE,
        "real_depth": WHOLE,
        "is_leaf": FLAG,
        "rule": TEXT,
        "row_count": WHOLE,
        "weight": REAL,
        "risk": REAL,
        "prediction": TEXT,
        "split_feature": TEXT,
        "gain": REAL,
        "statistic": REAL,
        "stop_reason": TEXT,
        "branch_feature": TEXT,
        "branch_kind": TEXT,
        "lower_bound": REAL,
        "upper_bound": REAL,
        "lower_exact": TEXT,
        "upper_exact": TEXT,
        "full_rule": TEXT,
    },
    NODE_CLASSES: _NODE_KEY
    | {
        "class_index": WHOLE,
        "class_label": TEXT,
        "is_positive": FLAG,
        "row_count": WHOLE,
        "weight": REAL,
        "probability": REAL,
    },
    BRANCH_LEVELS: _NODE_KEY | {"level_index": WHOLE, "level": TEXT},
    RUNNERS_UP: _NODE_KEY | {"place": WHOLE, "feature": TEXT, "rule": TEXT, "gain": REAL, "statistic": REAL},
    FEATURES: KEY
    | {
        "feature_index": WHOLE,
        "feature": TEXT,
        "is_target": FLAG,
        "kind": TEXT,
        "importance": REAL,
        "missing_rows": WHOLE,
        "source_column": TEXT,
        "storage": TEXT,
        "from_text": FLAG,
        "text_format": TEXT,
    },
    FEATURE_VALUES: KEY | {"feature": TEXT, "purpose": TEXT, "value_index": WHOLE, "value": TEXT, "maps_to": TEXT},
    OPTIONS: KEY | {"option_name": TEXT, "value_index": WHOLE, "value": TEXT},
}


def backing_table(stored: str) -> str:
    """Where an engine without transactions keeps the rows that the view of this name shows."""
    return f"{stored}_rows"


def is_stored_table(table_name: str) -> bool:
    return table_name.lower().removesuffix("_rows") in TABLES


def definitions(schema: str | None, is_transactional: bool) -> list[Expr]:
    """Statements that create whatever is absent. The trees table comes last: it marks a complete store."""
    trees_last = [*(stored for stored in TABLES if stored != TREES), TREES]
    if is_transactional:
        return [_table(table(stored, schema), TABLES[stored], stored == TREES) for stored in trees_last]
    backing = [_table(table(backing_table(stored), schema), TABLES[stored], False) for stored in trees_last]
    return backing + [_view(stored, schema) for stored in trees_last]


def _table(target: exp.Table, columns: Mapping[str, Type], numbers_saves: bool) -> Expr:
    parts: list[Expr] = [exp.ColumnDef(this=name(key), kind=exp.DataType(this=kind)) for key, kind in columns.items()]
    if numbers_saves:
        # Should two saves ever read the same history, only one can commit.
        parts.append(exp.PrimaryKey(expressions=[name("save_number")]))
    return exp.Create(this=exp.Schema(this=target, expressions=parts), kind="TABLE", exists=True)


def _view(stored: str, schema: str | None) -> Expr:
    """The rows of the trees whose own row, which is written last, has arrived; numbered in that order."""
    order = [exp.Ordered(this=column(key), nulls_first=True) for key in ("save_number", "created_at", "tree_id")]

    def number(*partition: Expr) -> Expr:
        window = exp.Window(this=exp.RowNumber(), partition_by=list(partition), order=exp.Order(expressions=order))
        return cast(window, WHOLE)

    trees = table(backing_table(TREES), schema)
    numbers = {"tree_version": number(column("tree_name"))}
    if stored == TREES:
        numbers["save_number"] = number()
        query = select({key: column(key) for key in TABLES[TREES]} | numbers, trees)
    else:
        committed = aliased(select({"tree_id": column("tree_id")} | numbers, trees), "committed")
        shown = [column(key, "committed" if key in numbers else "kept") for key in TABLES[stored]]
        query = select(shown, table(backing_table(stored), schema), alias="kept")
        same_tree = apply(exp.EQ, column("tree_id", "kept"), column("tree_id", "committed"))
        query.set("joins", [exp.Join(this=committed, on=same_tree)])
    return exp.Create(this=table(stored, schema), kind="VIEW", exists=True, expression=query)
