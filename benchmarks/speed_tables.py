"""The speed table changed in one direction: speed_tables.py DIRECTION IN OUT.

The directions are features, 2000-features, wide, classes, 400-classes, numeric, survival, levels, million-levels
and csv.
"""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq


def varied(table: pa.Table, direction: str) -> pa.Table:
    random, rows = np.random.default_rng(0), len(table)

    def replaced(name: str, values: object) -> pa.Table:
        return table.set_column(table.column_names.index(name), name, [values])

    if direction == "features":
        features = table.drop_columns("y")
        copies = [features.take(random.permutation(rows)) for _ in range(9)]
        added = {f"{name}_{index}": copy[name] for index, copy in enumerate(copies) for name in copy.column_names}
        return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | added)
    if direction == "classes":
        noisy = table["x4"].to_numpy() + random.normal(0, 200, rows)
        return replaced("y", table["y"].to_numpy() * 10 + np.digitize(noisy, np.linspace(100, 900, 9)))
    if direction in ("2000-features", "wide"):
        size = (19_980 if direction == "wide" else 1_980, rows)
        noise = {f"noise_{index}": values for index, values in enumerate(random.normal(size=size).round(4))}
        return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | noise)
    if direction == "400-classes":
        noisy = table["x4"].to_numpy() + random.normal(0, 50, rows)
        return replaced("y", pa.array(np.digitize(noisy, np.linspace(0, 1_000, 399))).cast(pa.string()))
    # The outcome carries the features' signal into the new target.
    outcome = table["y"].to_numpy()
    if direction == "numeric":
        return replaced("y", random.lognormal(5 + 2 * outcome, 0.5).round(2))
    if direction == "survival":
        event_day, last_day = random.exponential(np.where(outcome, 500, 20_000)), random.uniform(365, 3_650, rows)
        days = np.ceil(np.minimum(event_day, last_day)).astype(np.int32)
        return replaced("y", (event_day <= last_day).astype(np.int32)).append_column("days", [days])
    count = {"levels": 5_000, "million-levels": 1_000_000}[direction]
    # Each level of c2 becomes many, so the new column carries the same signal.
    coarse = table["c2"].combine_chunks().dictionary_encode().indices.to_numpy()
    fine = coarse + 25 * random.integers(count // 25, size=rows)
    return replaced("c2", pa.array([f"level_{index}" for index in range(count)]).take(fine))


if __name__ == "__main__":
    direction, source, out = sys.argv[1:]
    if direction == "csv":
        pyarrow.csv.write_csv(pq.read_table(source), out)
    else:
        pq.write_table(varied(pq.read_table(source), direction), out, row_group_size=122_880)
