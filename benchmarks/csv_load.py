"""Time reading a clean CSV against DuckDB's own load of it, and reading a wide one.

python benchmarks/csv_load.py TABLE.parquet [--target y] [--repeats 3] [--wide-columns 20000]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from timing import alternately

DUCKDB = """
import sys, duckdb
duckdb.execute("CREATE TABLE t AS FROM read_csv($1, nullstr = $2)", sys.argv[1:])
"""
SQLTREE = """
import sys
from sqltree import ColumnOptions, ReadOptions, RunOptions
from sqltree.data.source import open_source
from sqltree.data.understand import understand
with open_source(sys.argv[1], None, ReadOptions(), RunOptions()) as source:
    for target in sys.argv[2:]:
        understand(source, target, ColumnOptions(), ReadOptions())
"""


def long_file(table: Path, target: str, marker: str, folder: Path, repeats: int) -> None:
    path = folder / "long.csv"
    duckdb.execute("COPY (FROM read_parquet($1)) TO $2 (FORMAT csv, NULLSTR $3)", [str(table), str(path), marker])
    commands = {
        "DuckDB loads": [sys.executable, "-c", DUCKDB, path, marker],
        "sqltree loads": [sys.executable, "-c", SQLTREE, path],
        "sqltree loads and understands": [sys.executable, "-c", SQLTREE, path, target],
    }
    costs = alternately(commands, repeats)
    for name, cost in costs.items():
        print(
            f"| missing as {marker or 'empty'} | {name} | {cost} | {cost.seconds / costs['DuckDB loads'].seconds:.2f} |"
        )


def wide_files(columns: int, folder: Path, repeats: int) -> None:
    random = np.random.default_rng(0)
    genes = {f"g{index}": random.normal(size=100).round(4) for index in range(columns)}
    table = pa.table(genes | {"y": random.choice(["a", "b"], 100)})
    pyarrow.csv.write_csv(table, folder / "wide.csv")
    pyarrow.parquet.write_table(table, folder / "wide.parquet")
    commands = {name: [sys.executable, "-c", SQLTREE, folder / name, "y"] for name in ("wide.csv", "wide.parquet")}
    for name, cost in alternately(commands, repeats).items():
        print(f"| {name}, 100 by {columns:,} | sqltree loads and understands | {cost} | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a Parquet file, to be written out as CSV")
    parser.add_argument("--target", default="y")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--wide-columns", type=int, default=20_000)
    arguments = parser.parse_args()
    print("| File | Whole process | Median | Against DuckDB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for marker in ("", "NA"):
            long_file(arguments.table, arguments.target, marker, Path(folder), arguments.repeats)
        wide_files(arguments.wide_columns, Path(folder), arguments.repeats)


if __name__ == "__main__":
    main()
