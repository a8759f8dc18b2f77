"""Score the default tree on public data sets with fixed folds, beside the peers' results on the same folds."""

import argparse
import csv
import logging
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

import numpy as np
from sklearn.metrics import roc_auc_score

import sqltree

MEASURES = ("accuracy", "auc", "log_loss", "leaves")
FOLDS = 5


def score_fold(path: Path, target: str, fold: int) -> dict[str, float]:
    tree = sqltree.fit(path, target, exclude="fold", where=f"fold != {fold}")
    scored = tree.predict(path, where=f"fold = {fold}")
    truth = np.array([str(label) for label in scored[target].to_pylist()])
    risks = {
        label: np.array(scored[f"p_{label}"]) if label in tree.classes else np.zeros(len(truth)) for label in set(truth)
    }
    return {
        "accuracy": float(np.mean(truth == np.array(scored["prediction"].to_pylist()))),
        "auc": mean(roc_auc_score(truth == label, risk) for label, risk in risks.items()),
        "log_loss": -mean(np.log(max(risks[label][row], 1e-6)) for row, label in enumerate(truth)),
        "leaves": len(tree.model.members[0].leaves),
    }


def print_row(name: str, figures: dict[str, float]) -> None:
    print(f"| {name} | " + " | ".join(f"{figures[key]:.{1 if key == 'leaves' else 3}f}" for key in MEASURES) + " |")


def main(folder: Path) -> None:
    logging.getLogger("sqltree").setLevel(logging.ERROR)
    results = defaultdict(list)
    print("| Data set | Accuracy | AUC | Log loss | Leaves |\n|---|---|---|---|---|")
    for entry in csv.DictReader((folder / "index.csv").read_text().splitlines()):
        folds = [score_fold(folder / f"{entry['name']}.csv", entry["target"], fold) for fold in range(FOLDS)]
        results["sqltree, defaults"].append({key: mean(fold[key] for fold in folds) for key in MEASURES})
        print_row(entry["name"], results["sqltree, defaults"][-1])
    for entry in csv.DictReader((folder / "peers.csv").read_text().splitlines()):
        results[entry["peer"]].append({key: float(entry[key]) for key in MEASURES})
    print("\n| | Mean accuracy | Mean AUC | Mean log loss | Median leaves |\n|---|---|---|---|---|")
    for name, sets in results.items():
        print_row(name, {key: (median if key == "leaves" else mean)(one[key] for one in sets) for key in MEASURES})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="?", type=Path, default=Path("../shared"), help="the folder with datasets/")
    main(parser.parse_args().inputs / "datasets")
