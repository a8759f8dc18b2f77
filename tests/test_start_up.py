"""A plain fit from the command line does without the packages that take longer to import than a small tree to grow."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

SLOW_TO_IMPORT = {"pandas", "matplotlib", "numpy.ma", "pyarrow.compute", "pyarrow.dataset"}
WRITERS = {"csv": pyarrow.csv.write_csv, "parquet": pyarrow.parquet.write_table}


@pytest.mark.slow
@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize(
    ("rows", "features"), [(500, 3), (12_000, 3), (30_000, 60)], ids=["by value", "by code", "in batches"]
)
def test_fit_leaves_slow_packages_alone(suffix, rows, features, tmp_path):
    random = np.random.default_rng(0)
    columns = {f"x{index}": random.normal(size=rows).round(3) for index in range(features)}
    columns |= {"site": random.choice(["north", "south"], rows), "y": columns["x0"] + random.normal(size=rows) > 1}
    WRITERS[suffix](pa.table(columns), tmp_path / f"rows.{suffix}")

    command = [sys.executable, "-X", "importtime", "-m", "sqltree_cli", "fit", f"rows.{suffix}", "--target", "y"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "duckdb" in imported
    assert not imported & SLOW_TO_IMPORT
