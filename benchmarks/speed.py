"""Time sqltree against LightGBM and scikit-learn, and against itself on larger jobs. Prints a Markdown table."""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from timing import SQLTREE, Cost, alternately, cost_of

import sqltree

HERE = Path(__file__).resolve().parent
COPY = "import duckdb, sys; duckdb.read_parquet(sys.argv[1]).write_parquet('copy.parquet')"

Rows = Iterator[tuple[str, str, str]]


def standard_job(table: Path, *more: str, command: str = "fit", depth: int = 6) -> list[object]:
    return [SQLTREE, command, table, "--target", "y", "--max-depth", depth, *more]


def ratio(measure: str, ours: Cost, theirs: Cost) -> tuple[str, str, str]:
    return measure, f"{ours.seconds / theirs.seconds:.2f} times", f"{ours} against {theirs}"


def _figures(script: Path, *arguments: object) -> list[float]:
    """The numbers that a script prints."""
    command = [sys.executable, script, *map(str, arguments)]
    return list(map(float, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()))


@dataclass(frozen=True)
class Benchmark:
    data: Path
    rows: int
    repeats: int

    def _made(self, name: str, script: Path, before: list[object], after: tuple[object, ...] = ()) -> Path:
        path, draft = self.data / name, self.data / f"draft-{name}"
        if not path.exists():
            cost_of([sys.executable, script, *before, draft, *after])
            draft.rename(path)
        return path

    def table(self, rows: int, seed: int = 0) -> Path:
        return self._made(f"speed-{rows}-{seed}.parquet", HERE / "make_table.py", [rows], (seed,))

    def varied(self, direction: str, rows: int) -> Path:
        name = f"{direction}-{rows}.{'csv' if direction == 'csv' else 'parquet'}"
        return self._made(name, HERE / "speed_tables.py", [direction, self.table(rows)])

    def peer(self, name: str, rows: int | None = None, depth: int = 6) -> list[object]:
        return [sys.executable, HERE / "peer.py", name, self.table(rows or self.rows), depth]

    def plain(self) -> Rows:
        for rows in (self.rows // 250, self.rows // 50, self.rows // 5, self.rows):
            ours = [SQLTREE, "fit", self.table(rows), "--target", "y"]
            costs = alternately({"sqltree": ours, "LightGBM": self.peer("lightgbm", rows, depth=10)}, self.repeats)
            yield ratio(f"Plain `fit` against LightGBM at depth 10, {rows:,} rows", *costs.values())

    def features(self) -> Rows:
        for features, direction, rows in (
            (200, "features", self.rows // 50),
            (200, "features", self.rows // 5),
            (2_000, "2000-features", self.rows // 250),
        ):
            table = self.varied(direction, rows)
            jobs = {"sqltree": [SQLTREE, "fit", table, "--target", "y"]}
            jobs["LightGBM"] = [sys.executable, HERE / "peer.py", "lightgbm", table, 10]
            measure = f"Plain `fit` against LightGBM at depth 10, {features:,} features, {rows:,} rows"
            yield ratio(measure, *alternately(jobs, self.repeats).values())

    def pairs(self) -> Rows:
        for rows in (self.rows // 250, self.rows // 5, self.rows):
            plain = [SQLTREE, "fit", self.table(rows), "--target", "y"]
            costs = alternately({"plain": plain, "greedy": [*plain, "--no-look-ahead"]}, self.repeats)
            yield ratio(f"Plain `fit` against `--no-look-ahead`, {rows:,} rows", *costs.values())

    def warm(self) -> Rows:
        for rows, repeats in ((1_000, 10 * self.repeats), (20_000, 3 * self.repeats), (100_000, self.repeats)):
            ours, theirs = _figures(HERE / "warm.py", self.table(rows), repeats)
            measure = f"A pandas frame in a warm process against scikit-learn, {rows:,} rows"
            yield measure, f"{ours / theirs:.2f} times", f"{ours:.3f} s against {theirs:.3f} s"

    def targets(self) -> Rows:
        numeric, survival = (self.varied(direction, self.rows) for direction in ("numeric", "survival"))
        jobs = {
            "two classes": [SQLTREE, "fit", self.table(self.rows), "--target", "y"],
            "A numeric target": [SQLTREE, "fit", numeric, "--target", "y"],
            "A survival target": [SQLTREE, "fit", survival, "--time", "days", "--event", "y"],
        }
        costs = alternately(jobs, self.repeats)
        base = costs.pop("two classes")
        yield from (ratio(f"{name} against two classes, plain `fit`", cost, base) for name, cost in costs.items())

    def sample(self) -> Rows:
        table, size, store = self.table(4 * self.rows), self.rows // 5, self.data / "sample.duckdb"
        store.unlink(missing_ok=True)
        jobs = {
            "sampled": standard_job(table, "--sample", str(size), "--store", str(store), "--name", "sampled"),
            "full": standard_job(table, "--store", str(store), "--name", "full"),
        }
        costs = alternately(jobs, self.repeats)
        yield ratio(f"`--sample {size}` on {4 * self.rows:,} rows against the full fit", *costs.values())
        fresh = self.table(size, seed=1)
        sampled, full = (sqltree.evaluate(fresh, store=store, name=name).log_loss for name in jobs)
        yield "Its log loss on a fresh table", f"{sampled / full - 1:+.2%}", f"{sampled:.5f} against {full:.5f}"

    def memory(self) -> Rows:
        for name, direction, rows in (
            ("400 classes, 50,000 rows", "400-classes", 50_000),
            ("500 by 20,000", "wide", 500),
        ):
            cost = cost_of([SQLTREE, "fit", self.varied(direction, rows), "--target", "y"])
            yield f"Memory for {name}", f"{cost.megabytes:,.0f} MB", f"{cost.seconds:.1f} s"

    def lightgbm(self) -> Rows:
        jobs = {"sqltree": standard_job(self.table(self.rows)), "LightGBM": self.peer("lightgbm")}
        ours, theirs = alternately(jobs, self.repeats).values()
        yield ratio("Depth 6 against LightGBM", ours, theirs)
        yield "Its peak memory against LightGBM", f"1/{theirs.megabytes / ours.megabytes:.1f}", ""

    def scorecard(self) -> Rows:
        rows = self.rows // 5
        jobs = {"scorecard": [SQLTREE, "fit", self.table(rows), "--target", "y", "--model", "scorecard"]}
        ours, theirs = alternately(jobs | {"LightGBM": self.peer("boosting", rows)}, self.repeats).values()
        yield ratio(f"A scorecard against LightGBM's 100 rounds, {rows:,} rows", ours, theirs)
        yield "Its peak memory against those rounds", f"{ours.megabytes / theirs.megabytes:.2f} times", ""

    def sklearn(self) -> Rows:
        table = self.table(self.rows)
        jobs = {"auto": standard_job(table), "exact": standard_job(table, "--thresholds", "exact")}
        *ours, theirs = alternately(jobs | {"scikit-learn": self.peer("sklearn")}, self.repeats).values()
        for measure, cost in zip(("Time", "`--thresholds exact`"), ours, strict=True):
            faster = f"{theirs.seconds / cost.seconds:.1f} times faster"
            yield f"{measure} against scikit-learn", faster, f"{cost} against {theirs}"

    def loss(self) -> Rows:
        ours, theirs = _figures(HERE / "fresh_loss.py", self.table(self.rows), self.table(self.rows // 5, seed=1))
        yield "Log loss on a fresh table", f"{ours:.5f}", f"scikit-learn's tree: {theirs:.5f}"

    def large(self) -> Rows:
        jobs = {"large": standard_job(self.table(10 * self.rows), "--memory-limit", "1GB")}
        costs = alternately(jobs | {"standard": standard_job(self.table(self.rows))}, self.repeats)
        yield ratio(f"{10 * self.rows:,} rows under `--memory-limit 1GB`", *costs.values())

    def predict(self) -> Rows:
        table, store = self.table(self.rows), self.data / "predict.duckdb"
        store.unlink(missing_ok=True)
        cost_of(standard_job(table, "--store", str(store)))
        jobs = {
            "predict": [SQLTREE, "predict", table, "--store", store, "--out", "scored.parquet"],
            "copy": [sys.executable, "-c", COPY, table],
        }
        yield ratio("`predict` to Parquet against DuckDB copying the file", *alternately(jobs, self.repeats).values())

    def cv(self) -> Rows:
        table = self.table(self.rows)
        jobs = {"cv": standard_job(table, "--folds", "8", command="cv"), "fit": standard_job(table)}
        yield ratio("`cv --folds 8` against one fit", *alternately(jobs, self.repeats).values())

    def small(self) -> Rows:
        jobs = {"Parquet": standard_job(self.table(1_000)), "CSV": standard_job(self.varied("csv", 1_000))}
        for name, cost in alternately(jobs, 3 * self.repeats).items():
            yield f"A 1,000-row {name} file", f"{cost.seconds:.2f} s", f"{cost.megabytes:.0f} MB"

    def scaling(self) -> Rows:
        rows = self.rows // 5
        jobs = {
            "base": standard_job(self.table(rows)),
            "Ten times the rows": standard_job(self.table(10 * rows)),
            "200 features, not 20": standard_job(self.varied("features", rows)),
            "20 classes, not 2": standard_job(self.varied("classes", rows)),
            "5,000 levels, not 25": standard_job(self.varied("levels", rows)),
            "Depth 12, not 6": standard_job(self.table(rows), depth=12),
        }
        costs = alternately(jobs, self.repeats)
        base = costs.pop("base")
        yield from (ratio(f"{name}, from {rows:,} rows", cost, base) for name, cost in costs.items())
        jobs = {"million": standard_job(self.varied("million-levels", self.rows))}
        costs = alternately(jobs | {"standard": standard_job(self.table(self.rows))}, self.repeats)
        yield ratio("A million-level column, which is left out", *costs.values())


PARTS = (
    *("plain", "features", "pairs", "lightgbm", "warm", "targets", "sample", "memory", "scorecard"),
    *("sklearn", "loss", "large", "predict", "cv", "small", "scaling"),
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=HERE / "data", help="where the tables are kept between runs")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    arguments.data.mkdir(exist_ok=True)
    benchmark = Benchmark(arguments.data.resolve(), arguments.rows, arguments.repeats)
    print("| Measure | Result | Detail |\n|---|---|---|")
    for part in arguments.only:
        for row in getattr(benchmark, part)():
            print(f"| {' | '.join(row)} |", flush=True)
