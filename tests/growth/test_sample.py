"""--sample: the splits come from some rows, and every stored figure from all of them."""

import math
from collections import Counter

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqltree
from sqltree.counting.sample import drawn_sample
from sqltree.data.source import open_source
from sqltree.data.understand import understand
from sqltree.growth.training import training_table
from sqltree.sql.expressions import column, select
from tests.growth.tables import amounts_table, outline_of, random_table, readings_table

ROWS = 6_000


def with_oddities(table):
    """Rare levels, rare gaps in a strong feature, 32-bit floats, weights and frequencies."""
    random = np.random.default_rng(1)
    colours = [f"rare {at}" if at % 400 == 0 else own for at, own in enumerate(table["colour"].to_pylist())]
    table = table.set_column(2, "colour", [colours]).set_column(0, "a", [table["a"].cast(pa.float32())])
    table = table.set_column(3, "k", [pa.array(table["k"].to_numpy(), mask=np.arange(len(table)) % 700 == 1)])
    return table.append_column("w", [random.uniform(0.5, 2, len(table))]).append_column(
        "f", [random.integers(0, 4, len(table))]
    )


def table_for(kind):
    if kind == "classes":
        return with_oddities(random_table(0, ROWS, classes=3)), {"target": "y"}
    table = with_oddities(amounts_table(0, kind, ROWS))
    if kind == "survival":
        table = table.set_column(5, "y", [table["y"].to_numpy() > 8])
        table = table.set_column(6, "t", [np.ceil(table["t"].to_numpy() * 5)])
        return table, {"time": "t", "event": "y"}
    return table, {"target": "y"} | ({"exposure": "t"} if kind == "rate" else {})


def assert_counts_are_of_all_rows(tree, table, frequency=None):
    [member] = tree.model.members
    copies = table[frequency].to_numpy() if frequency else np.ones(len(table), dtype=int)
    stopped = Counter()
    for node_id, own in zip(tree.predict(table)["node_id"].to_pylist(), copies.tolist(), strict=True):
        stopped[node_id] += own
    assert +stopped == {leaf.node_id: leaf.row_count for leaf in member.leaves}
    for name, missing in tree.model.missing_rows.items():
        assert missing == copies[table[name].is_null().to_numpy()].sum()


@pytest.mark.parametrize("kind", ["classes", "number", "rate", "survival"])
@pytest.mark.parametrize("weights", [{"exclude": ["w", "f"]}, {"weight": "w", "frequency": "f"}])
def test_three_scans_give_counts_that_predict_reproduces(kind, weights, capsys):
    (table, target), connection = table_for(kind), duckdb.connect()
    connection.from_arrow(table).create("patients")
    options = {"db": connection, "sample": 1_000, "max_depth": 4, "min_leaf": 40, **target, **weights}
    tree = sqltree.fit("patients", show_sql=True, **options)
    statements = capsys.readouterr().err.splitlines()
    scans = [text for text in statements if "patients" in text and "LIMIT" not in text]
    assert len(scans) == sqltree.fit("patients", dry_run=True, **options).most == 3
    [member] = tree.model.members
    assert len(member.leaves) > 3
    assert_counts_are_of_all_rows(tree, table, weights.get("frequency"))
    assert all(node.row_count >= 40 for node in member.nodes)
    whole = sqltree.fit(table, max_depth=0, **target, **weights).model.members[0].root
    assert member.root.sums == whole.sums
    if kind == "survival":
        assert member.root.curve.points[-1].risk == pytest.approx(whole.curve.points[-1].risk, rel=1e-12)
        assert all(node.curve.points[0].at_risk == node.row_count for node in member.nodes)


@pytest.mark.parametrize("features", [["a", "colour"], ["colour", "size"]])
def test_creating_nothing_gives_the_same_tree(features):
    table, target = table_for("survival")
    options = {"sample": 1_000, "max_depth": 2, "features": features, **target}
    trees = [sqltree.fit(table, read_only=read_only, **options) for read_only in (False, True)]
    assert trees[0].model.members == trees[1].model.members


@pytest.mark.parametrize("frequency", [None, "f"])
@pytest.mark.parametrize("is_file", [False, True])
def test_a_nan_that_the_sample_lacks_is_counted_as_missing(frequency, is_file):
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, ROWS))
    y = a + b + random.normal(size=ROWS) > 0
    a[[5, 6]], b[[6, 7, 8]] = np.nan, np.nan
    table = pa.table({"a": a, "b": b, "y": y, "f": np.full(ROWS, 2)})
    pq.write_table(table, "rows.parquet")
    source = "rows.parquet" if is_file else table
    tree = sqltree.fit(source, "y", features="a,b", frequency=frequency, sample=200, max_depth=2)
    copies = 2 if frequency else 1
    assert tree.model.missing_rows == {"a": 2 * copies, "b": 3 * copies}
    assert any(node.branch and node.branch.or_missing for node in tree.model.members[0].nodes)


@pytest.mark.parametrize("options", [{}, {"frequency": "f", "special": ["k=3", "b=0"]}, {"where": "w > 1"}])
def test_a_parquet_file_gives_the_tree_and_the_gaps_of_its_rows(options):
    table, target = table_for("survival")
    table = table.append_column("endless", [np.resize([np.inf, -np.inf, 0.5], ROWS)])
    table = table.append_column("ratio", [np.resize(np.float32([np.nan, 0.25, 1.5, 2.5]), ROWS)])
    pq.write_table(table, "rows.parquet")
    options = {"sample": 1_000, "max_depth": 3, **target, **options}
    models = [sqltree.fit(source, **options).model for source in (table, "rows.parquet")]
    assert models[0].members == models[1].members
    assert models[1].missing_rows == sqltree.fit(table, **options | {"sample": None}).model.missing_rows


@pytest.mark.parametrize(("varying", "draws"), [("all", 1), ("one", 2), ("none", 3)])
def test_many_numbers_are_drawn_evenly_in_three_scans_whichever_of_them_repeat(varying, draws, capsys):
    table, connection = readings_table(varying, ROWS), duckdb.connect()
    connection.from_arrow(table).create("readings")
    pq.write_table(table, "rows.parquet")
    tree = sqltree.fit("readings", "y", db=connection, sample=1_000, max_depth=3, show_sql=True)
    statements = capsys.readouterr().err.splitlines()
    assert sum("readings" in text and "LIMIT" not in text for text in statements) == 3
    assert sum(text.startswith("CREATE") and 'AS "drawn_copies"' in text for text in statements) == draws
    assert_counts_are_of_all_rows(tree, table)
    assert sqltree.fit("rows.parquet", "y", sample=1_000, max_depth=3).model.members == tree.model.members
    values, _, weights, copies = drawn(table, 1_000, "m01")
    for cut in np.quantile(table["m01"], [0.25, 0.5, 0.75]):
        assert (weights * copies)[values <= cut].sum() == pytest.approx(
            np.sum(table["m01"].to_numpy() <= cut), rel=0.15
        )


def test_nan_is_missing():
    table = random_table(7, ROWS)
    with_nan = table.set_column(0, "a", [pa.array(table["a"].to_numpy())])
    trees = [sqltree.fit(rows, "y", sample=800, max_depth=3).model for rows in (table, with_nan)]
    assert (trees[0].members, trees[0].missing_rows) == (trees[1].members, trees[1].missing_rows)


def test_evidence_is_that_of_all_rows():
    [member] = sqltree.fit(random_table(1, ROWS), "y", sample=500, max_depth=1).model.members

    def log_likelihood(node):
        return sum(rows * math.log(rows / node.row_count) for rows in node.rows if rows)

    assert member.root.evidence == pytest.approx(sum(map(log_likelihood, member.leaves)) - log_likelihood(member.root))


@pytest.mark.parametrize("options", [{"preset": "id3", "max_depth": 3}, {"first_split": "colour"}, {"prune": False}])
def test_levels_and_gaps_that_the_sample_lacks_get_a_leaf_and_the_tree_is_stored(options):
    table = table_for("classes")[0].drop_columns(["w", "f"])
    tree = sqltree.fit(table, "y", sample=400, store="trees.duckdb", **options)
    assert_counts_are_of_all_rows(tree, table)
    stored = sqltree.load(store="trees.duckdb")
    assert outline_of(stored) == outline_of(tree)
    assert stored.model.options.sample == 400


def test_steering_holds_of_all_rows():
    table = random_table(6, ROWS)
    k = table["k"].to_numpy().copy()
    k[::11], k[5::2_000] = 98, 99
    table = table.set_column(3, "k", [k])
    steering = {"min_leaf": "4%", "max_leaves": 9, "monotone": ["a=up"], "special": ["k=98", "k=99"]}
    tree = sqltree.fit(table, "y", sample=600, positive="class 1", store="trees.duckdb", **steering)
    leaves = tree.model.members[0].leaves
    assert 4 < len(leaves) <= 9
    assert min(leaf.row_count for leaf in leaves) >= 240
    assert_counts_are_of_all_rows(sqltree.load(store="trees.duckdb"), table)
    risks = [
        tree.predict(table.set_column(0, "a", [np.full(ROWS, a)]))["p_class 1"].to_numpy() for a in (-1.0, 0.0, 1.0)
    ]
    assert (np.diff(risks, axis=0) >= 0).all()


def test_a_sample_of_all_the_rows_is_the_plain_fit():
    table = random_table(2, 300)
    assert sqltree.fit(table, "y", sample=300).model.members == sqltree.fit(table, "y").model.members


@pytest.mark.parametrize("features", [["a", "b", "colour", "k"], ["colour", "size"]])
def test_row_order_column_order_and_threads_play_no_part(features):
    table = random_table(3, ROWS, decimals=3).select([*features, "y"])
    shuffled = table.take(np.random.default_rng(0).permutation(ROWS)).select(["y", *reversed(features)])
    trees = sqltree.fit(table, "y", sample=600, threads=1), sqltree.fit(shuffled, "y", sample=600, threads=2)
    assert trees[0].model.members == trees[1].model.members
    assert_counts_are_of_all_rows(trees[0], table)


def drawn(table, size, feature="x"):
    """The sample's values of the feature, its classes, and the rows that each stands for."""
    read, options = sqltree.ReadOptions(), sqltree.GrowthOptions(sample=size)
    with open_source(table, None, read, sqltree.RunOptions()) as source:
        dataset = understand(source, "y", sqltree.ColumnOptions.of({"features": table.column_names[:-1]}), read)
        with training_table(dataset, options) as rows, drawn_sample(rows, size) as sample:
            own = sample.dataset
            columns = own.values[feature], own.variables.label, own.weight, column("drawn_copies")
            return [part.to_numpy() for part in source.engine.fetch(select(columns, own.relation)).columns]


@pytest.mark.parametrize("shape", ["serial", "fractions", "huge", "few values", "half alike"])
def test_the_sample_keeps_the_rare_class_and_is_even_over_a_feature(shape):
    serial = np.arange(40_000)
    x = {
        "serial": serial,
        "fractions": serial / 1000,
        "huge": serial * 1e20,
        "few values": serial // 4_000,
        "half alike": np.maximum(serial, 20_000) / 7,
    }[shape]
    values, labels, weights, copies = drawn(pa.table({"x": x, "y": (serial % 500 == 0).astype(int)}), 4_000)
    assert copies[labels == "1"].sum() == 80
    assert copies.sum() == pytest.approx(4_000, rel=0.06)
    for cut in np.quantile(x, [0.25, 0.5, 0.75]):
        assert (weights * copies)[values <= cut].sum() == pytest.approx((x <= cut).sum(), rel=0.1)


@pytest.mark.parametrize("blank", [None, np.nan, 0.0, -999.0])
def test_rows_that_lack_most_numbers_get_their_share_of_the_sample(blank):
    table = readings_table("all", 40_000)
    is_blank = np.arange(len(table)) % 25 == 0
    for name in set(table.column_names) - {"m01", "y"}:
        values = np.where(is_blank, blank or 0.0, table[name])
        mask = is_blank if blank is None else None
        table = table.set_column(table.column_names.index(name), name, [pa.array(values, mask=mask)])
    table = table.set_column(1, "m01", [np.where(is_blank, 100 + np.arange(len(table)) / 7, table["m01"])])
    values, _, weights, copies = drawn(table, 4_000, "m01")
    assert (weights * copies)[values >= 100].sum() == pytest.approx(is_blank.sum(), rel=0.25)


@pytest.mark.parametrize("rule", ["x <= 3", "rare = b", "rare"])
def test_a_first_split_that_suits_all_rows_but_not_the_sample_names_the_sample(rule):
    x = np.arange(20_000)
    table = pa.table({"x": x + 0.5, "rare": np.where(x < 3, "b", "a"), "y": x % 2})
    assert sqltree.fit(table, "y", first_split=rule, max_depth=1).nodes["row_count"].to_pylist().count(3) == 1
    with pytest.raises(sqltree.OptionError, match="a larger --sample may help"):
        sqltree.fit(table, "y", first_split=rule, sample=200)


def test_one_vs_rest_counts_all_rows_in_each_tree():
    table = random_table(4, ROWS, classes=3)
    model = sqltree.fit(table, "y", sample=900, max_depth=3, multiclass="one-vs-rest").model
    rows = Counter(table["y"].to_pylist())
    for label, member in zip(model.objective.class_labels, model.members, strict=True):
        assert member.root.rows == (rows[label], ROWS - rows[label])
        assert len(member.leaves) > 2


@pytest.mark.parametrize("features", [["a", "b", "colour", "k"], ["colour", "size"]])
def test_cv_samples_within_each_fold(features):
    table = random_table(5, ROWS, decimals=3)
    plain, sampled = (sqltree.cv(table, "y", folds=3, features=features, max_depth=3, sample=n) for n in (None, 1_500))
    losses = [np.mean([fold.measures.log_loss for fold in report.folds]) for report in (plain, sampled)]
    assert losses[1] == pytest.approx(losses[0], rel=0.04)
