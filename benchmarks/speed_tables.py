"""The speed table made larger in one direction: speed_tables.py features|classes|levels|million-levels|csv IN OUT."""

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
