"""Time sqltree on gene-chip shapes, as whole processes. Prints a Markdown table, and fails if a limit is missed."""

import argparse
import math
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import SQLTREE, Cost, alternately

SAMPLES = 100
MARKERS = 5


def write_chip(path: Path, probes: int) -> None:
    """Seeded expression values to four decimals, with a few probes that are raised in one of two classes."""
    draw = np.random.default_rng(0)
    is_case = draw.random(SAMPLES) < 0.4
    values = draw.normal(draw.uniform(4, 12, probes), 1, (SAMPLES, probes))
    values[:, draw.choice(probes, MARKERS, replace=False)] += 2 * is_case[:, np.newaxis]
    header = ",".join([*(f"probe_{index}" for index in range(probes)), "case"])
    formats = ["%.4f"] * probes + ["%d"]
    np.savetxt(path, np.column_stack([values, is_case]), formats, delimiter=",", header=header, comments="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="?", type=Path, default="../shared", help="the folder that holds datasets/")
    parser.add_argument("--probes", type=int, default=20_000, help="columns of the made-up table")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    khan = [given.inputs.resolve() / "datasets" / "khan_srbct.csv", "--target", "tumour", "--exclude", "fold"]
    with tempfile.TemporaryDirectory() as folder:
        chip = Path(folder) / "chip.csv"
        write_chip(chip, given.probes)
        jobs = {
            "khan_srbct, fit": (["fit", *khan], Cost(5, math.inf)),
            "khan_srbct, leave-one-out": (["cv", *khan, "--folds", "loo"], Cost(120, math.inf)),
            f"{SAMPLES} by {given.probes:,}, fit": (["fit", chip, "--target", "case"], Cost(30, 2_000)),
        }
        costs = alternately({name: [SQLTREE, *arguments] for name, (arguments, _) in jobs.items()}, given.repeats)
    print("| Job | Median | Limit |\n|---|---|---|")
    missed = []
    for name, (_, limit) in jobs.items():
        memory = f", {limit.megabytes:,} MB" if math.isfinite(limit.megabytes) else ""
        print(f"| {name} | {costs[name]} | {limit.seconds} s{memory} |")
        if costs[name].seconds >= limit.seconds or costs[name].megabytes >= limit.megabytes:
            missed.append(name)
    if missed:
        sys.exit(f"Past the limit: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
