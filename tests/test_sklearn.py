import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import sqltree
from sqltree.sklearn import NATreeClassifier
from tests.growth.tables import outline_of, random_table

TABLE = random_table(0, rows=300)
X, Y = TABLE.drop_columns("y").to_pandas(), TABLE["y"].to_pandas()


@pytest.mark.slow
@parametrize_with_checks([NATreeClassifier()])
def test_the_estimator_checks(estimator, check):
    check(estimator)


def test_every_growth_option_is_a_parameter():
    assert set(sqltree.GrowthOptions.specs()) <= set(NATreeClassifier().get_params())


@pytest.mark.parametrize(
    "frame", [X, pl.from_pandas(X), X.astype({"colour": "category"})], ids=["pandas", "polars", "category"]
)
def test_frames_with_text_and_gaps_give_the_tree_of_fit(frame):
    model, tree = NATreeClassifier().fit(frame, Y), sqltree.fit(TABLE, "y")
    assert outline_of(model.tree_) == outline_of(tree)
    assert model.predict(frame).tolist() == tree.predict(TABLE)["prediction"].to_pylist()
    assert model.predict_proba(frame)[:, 1].tolist() == tree.predict(TABLE)["p_class 1"].to_pylist()
    assert model.feature_importances_.tolist() == [tree.importance.get(name, 0) for name in X]


def test_an_array_of_objects_scores_like_its_frame():
    from_array = NATreeClassifier().fit(X.to_numpy(), Y).predict_proba(X.to_numpy())
    assert from_array == pytest.approx(NATreeClassifier().fit(X, Y).predict_proba(X))


def test_labels_keep_their_type_and_options_may_name_them():
    y = np.where(Y == "class 1", 10, 9)
    model = NATreeClassifier(class_weight={10: 1_000}).fit(X.rename(columns={"a": "y", "b": "prediction"}), y)
    assert model.predict(X.rename(columns={"a": "y", "b": "prediction"})).tolist() == [10] * 300


def test_a_pipeline_in_a_grid_search():
    columns = make_column_transformer(("drop", ["size"]), remainder="passthrough").set_output(transform="pandas")
    grid = {"natreeclassifier__max_depth": [0, 3]}
    search = GridSearchCV(make_pipeline(columns, NATreeClassifier()), grid, cv=2, scoring="roc_auc").fit(X, Y)
    assert search.best_params_ == {"natreeclassifier__max_depth": 3}
    assert cross_val_score(NATreeClassifier(), X, pd.Series(Y), cv=2, scoring="roc_auc").min() > 0.6
