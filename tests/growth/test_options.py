"""What each way of growing promises."""

import re
from datetime import date

import numpy as np
import pyarrow as pa
import pytest
from sklearn.tree import DecisionTreeClassifier

import sqltree
from tests.conftest import FIXTURES
from tests.growth.tables import outline_of, random_table

PUBLISHED = [
    (0, None, None, 0, 26, 411, 0.018032),
    (1, 0, "snp2 = AA", 1, 2, 109, 0.053607),
    (2, 0, "snp2 != AA", 1, 22, 219, 0.009395),
    (3, 0, "snp2 missing", 0, 2, 83, 0.103708),
    (4, 1, "LFdivHFPow <= 0.8012", 2, 2, 13, None),
    (5, 1, "LFdivHFPow > 0.8012", 2, 0, 57, None),
    (6, 1, "LFdivHFPow missing", 1, 0, 39, None),
    (7, 2, "meanHRbpm <= 83.8006", 2, 13, 153, None),
    (8, 2, "meanHRbpm > 83.8006", 2, 7, 35, None),
    (9, 2, "meanHRbpm missing", 1, 2, 31, None),
    (10, 3, "LVEF <= 34.62", 1, 0, 21, None),
    (11, 3, "LVEF > 34.62", 1, 2, 3, None),
    (12, 3, "LVEF missing", 0, 0, 59, None),
]


def member_of(source, target="y", **options):
    return sqltree.fit(source, target, **options).model.members[0]


def rules_of(source, **options):
    return [node.branch.rule() for node in member_of(source, **options).nodes[1:]]


def test_the_published_na_tree_is_printed_and_stored(run):
    printed = run("fit", FIXTURES / "icd_prepared.csv", "--target", "fired", "--preset", "na-tree").stdout
    stored = sqltree.query("""
        SELECT n.node_id, parent_id, rule, real_depth, c.row_count AS fired, n.row_count - c.row_count, round(gain, 6)
        FROM sqltree_nodes n JOIN sqltree_node_classes c USING (tree_id, node_id)
        WHERE class_label = 'fired' ORDER BY 1
    """)
    assert [tuple(row.values()) for row in stored.to_pylist()] == PUBLISHED
    for node, _, rule, real_depth, fired, nonfired, gain in PUBLISHED:
        cells = (rule or "all rows", fired + nonfired, fired, nonfired, real_depth, gain or "")
        assert re.search(rf"\n +{node} \W+" + " +".join(map(str, cells)), printed)


def test_the_all_missing_node_is_split_once_more():
    nodes = member_of(FIXTURES / "all_missing.csv", "fired", preset="na-tree").by_id
    assert [(nodes[node].parent_id, nodes[node].path, nodes[node].real_depth) for node in (13, 14, 15)] == [
        (12, "N.N.L", 1),
        (12, "N.N.R", 1),
        (12, "N.N.N", 0),
    ]
    assert max(nodes) == 15
    assert nodes[15].stop_reason == "depth limit"
    assert max(member_of(FIXTURES / "all_missing.csv", "fired", preset="na-tree", all_missing_split=False).by_id) == 12


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_cart_is_scikit_learns_tree(criterion, class_weight):
    random = np.random.default_rng(0)
    x = random.normal(size=(600, 4)).astype(np.float32)
    y = np.digitize(x[:, 0] + x[:, 1] * x[:, 2] + random.normal(size=600), [-1, 1.5])
    table = pa.table({f"x{index}": x[:, index] for index in range(4)} | {"y": y})
    ours = sqltree.fit(
        table, "y", preset="cart", criterion=criterion, max_depth=4, min_leaf=12, class_weight=class_weight
    )
    theirs = DecisionTreeClassifier(
        criterion=criterion, max_depth=4, min_samples_leaf=12, class_weight=class_weight
    ).fit(x, y)
    inner = [node for node in ours.model.members[0].walk() if not node.is_leaf]
    cuts = [ours.model.members[0].children[node.node_id][0].branch.upper for node in inner]
    is_inner = theirs.tree_.feature >= 0
    assert [node.split_feature for node in inner] == [f"x{index}" for index in theirs.tree_.feature[is_inner]]
    assert cuts == pytest.approx(theirs.tree_.threshold[is_inner], rel=1e-6)
    assert ours.predict(table)["prediction"].to_pylist() == [str(label) for label in theirs.predict(x)]


def test_cart_learns_xor_and_a_greedy_search_stops():
    table = pa.table({"a": [0, 0, 1, 1] * 10, "b": [0, 1, 0, 1] * 10, "y": list("abba") * 10})
    assert [sorted(leaf.rows) for leaf in member_of(table, preset="cart").leaves] == [[0, 10]] * 4
    assert member_of(table, look_ahead=False).root.stop_reason == "gain too low"


def test_a_very_deep_tree():
    table = pa.table({"x": np.arange(90.0), "y": np.arange(90) % 2})
    tree = sqltree.fit(table, "y", preset="cart", fixed_ids=True)
    assert tree.nodes["depth"].to_pylist()[-1] == 89
    assert tree.predict(table)["prediction"].to_pylist() == ["0", "1"] * 45


def test_a_rare_outcome_keeps_a_split_that_changes_no_call():
    member = member_of(pa.table({"x": [0] * 50 + [1] * 50, "y": ["no"] * 90 + ["yes"] * 10}))
    assert [(leaf.rows, leaf.prediction) for leaf in member.leaves] == [((50, 0), "no"), ((40, 10), "no")]
    evidence = 100 * 0.108032 * np.log(2)
    trust = 1 / (1 + (0.3 + 0.7 / (1 + 15 * evidence / 100)) / evidence + 1 / 50)
    assert [member.risk(leaf) for leaf in member.leaves] == pytest.approx(
        [0.1 - 0.1 * trust, 0.1 + 0.1 * trust], abs=1e-5
    )
    assert member.root.gain == pytest.approx(0.1080, abs=5e-5)


def test_smoothing_blends_in_rows_of_the_parent():
    member = member_of(pa.table({"x": [0] * 50 + [1] * 50, "y": ["no"] * 90 + ["yes"] * 10}), smoothing=5)
    assert [member.risk(leaf) for leaf in member.leaves] == pytest.approx([0.5 / 55, 10.5 / 55])


def test_a_weak_split_does_not_blunt_the_strong_ones_below_it():
    table = pa.table({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": list("abba"), "n": [5_000] * 4})
    assert min(max(leaf.estimate) for leaf in member_of(table, frequency="n", first_split="a").leaves) > 0.999


def test_no_class_is_ruled_out_however_deep_the_leaf():
    for node in member_of(random_table(8, rows=300, classes=3), search_cost=False, prune=False, min_leaf=1).nodes:
        assert min(node.estimate) > 0
        assert sum(node.estimate) == pytest.approx(1)


def test_noise_rarely_gets_a_split():
    random = np.random.default_rng(0)
    tables = [random_table(seed, rows=300).set_column(5, "y", [random.random(300) < 0.2]) for seed in range(20)]
    assert sum(not member_of(table).root.is_leaf for table in tables) <= 3


@pytest.mark.parametrize("options", [{}, {"preset": "na-tree"}, {"thresholds": "bins:8"}], ids=str)
def test_a_frequency_is_copies_of_the_row(options):
    table = random_table(1, rows=200)
    copies = np.random.default_rng(1).integers(4, size=200)
    repeated = sqltree.fit(table.take(np.repeat(np.arange(200), copies)), "y", **options)
    assert (
        sqltree.fit(table.append_column("n", [copies]), "y", frequency="n", **options).model.members
        == repeated.model.members
    )


@pytest.mark.parametrize("scale", [1e-300, 1e6, 1e300])
def test_large_weights_are_not_more_evidence(scale):
    table = random_table(2, rows=200)
    weighted = sqltree.fit(table.append_column("w", [np.full(200, scale)]), "y", weight="w")
    assert outline_of(weighted) == outline_of(sqltree.fit(table, "y"))
    assert weighted.model.members[0].root.weight == pytest.approx(200)


def test_weights_that_undo_a_sampling_by_class_lose_no_evidence():
    table = pa.table({"x": [1, 1, 2, 2], "y": list("abab"), "n": [100, 40, 40, 100], "w": [500, 1, 500, 1]})
    assert member_of(table, weight="w", frequency="n").root.split_feature == "x"


def test_unequal_weights_do_not_turn_noise_into_a_tree():
    random = np.random.default_rng(0)
    noise = {f"x{index}": random.normal(size=2000) for index in range(5)}
    table = pa.table(noise | {"w": random.lognormal(0, 1, 2000), "y": random.random(2000) < 0.3})
    assert member_of(table, weight="w").root.is_leaf


def test_class_weights_change_calls_and_keep_true_risks():
    table = pa.table({"x": [0] * 50 + [1] * 50, "y": ["no"] * 90 + ["yes"] * 10})
    plain, costed = member_of(table), member_of(table, class_weight={"yes": 5})
    assert [leaf.prediction for leaf in costed.leaves] == ["no", "yes"]
    assert [node.estimate for node in costed.nodes] == [node.estimate for node in plain.nodes]


def test_cutoff_and_positive():
    table = pa.table({"x": [0] * 50 + [1] * 50, "y": ["no"] * 90 + ["yes"] * 10})
    assert [leaf.prediction for leaf in member_of(table, cutoff=0.2, smoothing=0).leaves] == ["no", "yes"]
    assert [leaf.prediction for leaf in member_of(table, cutoff=0.9, positive="NO").leaves] == ["no", "yes"]
    assert member_of(pa.table({"x": [1, 2], "y": ["a", "b"]})).positive == "b"


def test_real_depth_does_not_count_missing_edges():
    member = member_of(random_table(3, rows=400), preset="cart", max_real_depth=1, features=["a", "b"])
    assert max(node.real_depth for node in member.nodes) == 1
    assert max(node.depth for node in member.nodes) == 2
    assert "real depth limit" in {leaf.stop_reason for leaf in member.leaves}


def test_dates_and_booleans_are_split_in_their_own_words():
    days = [date(2024, 1, 1), date(2024, 1, 11), None] * 20
    assert rules_of(pa.table({"seen": days, "y": list("abc") * 20})) == [
        "seen <= 2024-01-06",
        "seen > 2024-01-06",
        "seen missing",
    ]
    assert rules_of(pa.table({"smoker": [True, False] * 20, "y": list("ab") * 20})) == [
        "smoker = false",
        "smoker = true",
    ]


def test_infinite_values_get_finite_thresholds():
    table = pa.table({"x": [-np.inf, 5.0, np.inf] * 20, "y": list("abc") * 20})
    assert sorted(rules_of(table)) == ["x <= 0", "x <= 5", "x > 0", "x > 5"]


def test_ties_go_to_the_widest_gap():
    table = pa.table({"a": [1, 5, 6, 10] * 9, "b": [1, 2, 9, 10] * 9, "y": list("nnyy") * 9})
    assert rules_of(table) == ["b <= 5", "b > 5"]


def test_many_levels_are_grouped_exactly():
    random = np.random.default_rng(0)
    level = random.integers(300, size=9_000)
    table = pa.table({"code": [f"c{index}" for index in level], "y": level % 3})
    assert [np.count_nonzero(leaf.rows) for leaf in member_of(table).leaves] == [1, 1, 1]
    assert len(member_of(table, max_segments=3).nodes) == 4


def test_segments_are_found_among_thousands_of_cuts():
    x = np.arange(5_000.0)
    table = pa.table({"x": x, "y": (x > 1_234) & (x <= 3_777)})
    assert rules_of(table, max_segments=4) == ["x <= 1234.5", "1234.5 < x <= 3777.5", "x > 3777.5"]


@pytest.mark.parametrize("seed", [2, 8, 10])
def test_extra_segments_pay_for_every_pair_of_cuts(seed):
    random = np.random.default_rng(seed)
    x = random.random(1_500)
    table = pa.table({"x": x, "y": random.random(1_500) < np.where(x > 0.5, 0.3, 0.08)})
    assert len(member_of(table, max_segments=4, max_depth=3).leaves) == 2


def test_per_value_pools_levels_that_are_too_small_for_a_leaf():
    table = pa.table({"x": ["a"] * 20 + ["b"] * 20 + list("ccdd"), "y": [0] * 20 + [1] * 24})
    assert rules_of(table, categories="per-value") == ["x = a", "x = b", "x in {c, d}"]


def test_one_tree_for_each_class():
    table = random_table(5, rows=400, classes=3)
    model = sqltree.fit(table, "y", multiclass="one-vs-rest").model
    for label, member in zip(model.classes, model.members, strict=True):
        alone = member_of(table.set_column(5, "y", [[own != label for own in table["y"].to_pylist()]]))
        assert [(node.branch, node.rows) for node in member.nodes] == [(node.branch, node.rows) for node in alone.nodes]


@pytest.mark.parametrize("way", [{"multiclass": "one-vs-rest"}, {"model": "scorecard", "positive": "class 2"}])
@pytest.mark.parametrize("counting", [{}, {"where": "k < 4"}, {"frequency": "k"}])
def test_a_class_against_the_rest_counts_the_labelled_rows_of_a_frame(way, counting):
    frame = random_table(5, rows=600, classes=3).to_pandas()
    frame.loc[::9, "y"] = None
    model = sqltree.fit(frame, "y", **way, **counting).model
    kept = frame.query(counting.get("where", "k >= 0")).assign(copies=frame["k"] if "frequency" in counting else 1)
    rows = kept.groupby("y")["copies"].sum()
    labels = [way["positive"]] * len(model.members) if "positive" in way else rows.index
    assert any(len(member.leaves) > 1 for member in model.members)
    for label, member in zip(labels, model.members, strict=True):
        assert member.root.rows == (rows[label], rows.sum() - rows[label])
        assert tuple(np.sum([leaf.rows for leaf in member.leaves], axis=0)) == member.root.rows


@pytest.mark.parametrize("low", [2**53, 2**52, -(2**53) - 1, 2**63 - 2, -(2**63)])
@pytest.mark.parametrize("small_rows", [20, 2_500])
def test_huge_integers_beside_floats_are_cut_exactly(low, small_rows):
    """With more small values first, a look at the first rows does not find the huge ones."""
    values = [row % 2 for row in range(small_rows)] + [low, low + 1] * 10
    table = pa.table({"n": values, "dose": [0.5] * len(values), "y": [own > low for own in values]})
    member = member_of(table.to_pandas(), preset="cart")
    below = sum(own <= low for own in values)
    assert [(leaf.branch.upper, leaf.rows) for leaf in member.leaves] == [
        (low, (below, 0)),
        (None, (0, len(values) - below)),
    ]


@pytest.mark.parametrize(("copies", "sample"), [(20, None), (2_600, None), (2_600, 400)])
def test_levels_and_classes_may_hold_the_nul_character(copies, sample):
    table = pa.table({"x": ["a\0b", "a", "\0", "ab"] * copies, "y": ["q", "p", "q", "p"] * copies})
    assert member_of(table, "x", sample=sample).root.rows == (copies,) * 4
    sqltree.fit(table, "y", sample=sample, store="trees.duckdb")
    tree = sqltree.load(store="trees.duckdb")
    leaves = {(leaf.branch.levels, leaf.rows) for leaf in tree.model.members[0].leaves}
    assert leaves == {(("a", "ab"), (2 * copies, 0)), (("\0", "a\0b"), (0, 2 * copies))}
    assert tree.predict(table)["prediction"].to_pylist() == table["y"].to_pylist()


@pytest.mark.parametrize(
    ("first_split", "rules"),
    [
        ("k <= 2", ["k <= 2", "k > 2"]),
        ("K>1,4", ["k <= 1", "1 < k <= 4", "k > 4"]),
        ("size=M", ["size = M", "size != M"]),
        ("size = L, S", ["size in {L, S}", "size not in {L, S}"]),
        ("a<=0.123", ["a <= 0.123", "a > 0.123", "a missing"]),
    ],
)
@pytest.mark.parametrize("thresholds", ["exact", "bins:4"])
def test_a_dictated_first_split_is_made_and_kept(first_split, rules, thresholds):
    table = random_table(6, rows=300)
    tree = sqltree.fit(table, "y", first_split=first_split, thresholds=thresholds)
    member = tree.model.members[0]
    assert [child.branch.rule() for child in member.children[0]] == rules
    assert sorted(tree.predict(table)["node_id"].to_pylist()) == sorted(
        leaf.node_id for leaf in member.leaves for _ in range(leaf.row_count)
    )


def test_a_dictated_feature_gets_its_best_split():
    table = random_table(6, rows=300)
    best = rules_of(table, features="k", preset="cart", max_depth=1)
    assert rules_of(table, first_split="k", preset="cart", max_depth=1) == best


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_dept": 2}, "Did you mean 'max_depth'"),
        ({"max_depth": -1}, "--max-depth must be a whole number from 0 to 1,000, not -1"),
        ({"min_leaf": 2.5}, "--min-leaf must be a whole number"),
        ({"cutoff": float("nan")}, "--cutoff must be a number from 0 to 1"),
        ({"criterion": "gine"}, "Did you mean 'gini'"),
        ({"thresholds": "bins:1"}, "--thresholds cannot be 'bins:1'"),
        ({"thresholds": "grid:0:1:5"}, "has no cuts"),
        ({"thresholds": "grid:0:1:1e-9"}, "the limit is 10,000"),
        ({"cutoff": 0.1, "class_weight": "balanced"}, "Give one of them"),
        ({"fixed_ids": True, "max_segments": 3}, "room for two value branches"),
        ({"positive": "class 7"}, "not a class of the target"),
        ({"class_weight": "class 1=0"}, "W from 0.000001"),
        ({"class_weight": "class 1=1e308"}, "to 1000000"),
        ({"thresholds": "grid:0:1:1e-9999999"}, "positive step"),
        ({"first_split": "colur=red"}, "Did you mean 'colour'"),
        ({"first_split": "size=XL"}, "not a level of 'size'"),
        ({"first_split": "a<=99"}, "without rows"),
        ({"first_split": "a<=high"}, "Give a number"),
        ({"first_split": "a<1"}, "with <= or >"),
        ({"first_split": "a", "max_depth": 0}, "depth of at least 1"),
    ],
    ids=str,
)
def test_a_wrong_option_is_named_and_nothing_is_stored(options, message, tmp_path):
    with pytest.raises(sqltree.SqltreeError, match=re.escape(message)):
        sqltree.fit(random_table(0), "y", save=True, **options)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("criterion", ["gini", "gain-ratio", "hellinger", "ccp"])
def test_noise_with_many_levels_does_not_push_a_sound_split_aside(criterion):
    random = np.random.default_rng(0)
    x, postcode = random.normal(size=2000), random.integers(0, 700, 2000)
    y = random.random(2000) < np.where(x > 0, 0.7, 0.3)
    table = pa.table({"x": x, "postcode": [f"Z{code}" for code in postcode], "y": y})
    assert sqltree.fit(table, "y", criterion=criterion, max_depth=1).model.members[0].root.split_feature == "x"
