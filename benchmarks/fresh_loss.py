"""Log loss of depth-6 trees on a table that they have not seen: fresh_loss.py TRAIN.parquet FRESH.parquet."""

import sys

import pandas as pd
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier

import sqltree


def coded(path: str) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_parquet(path)
    for name in frame.columns[frame.columns.str.startswith("c")]:
        frame[name] = pd.Categorical(frame[name]).codes
    return frame, frame.pop("y")


if __name__ == "__main__":
    train, fresh = sys.argv[1:]
    features, truth = coded(fresh)
    ours = sqltree.fit(train, "y", max_depth=6).predict(fresh)["p_1"].to_numpy()
    theirs = DecisionTreeClassifier(criterion="entropy", max_depth=6).fit(*coded(train)).predict_proba(features)[:, 1]
    print(log_loss(truth, ours), log_loss(truth, theirs))
