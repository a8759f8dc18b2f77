"""Open files of any format as one source, and fail if they change while it is open."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from sqltree.data.dataset import Source
from sqltree.data.files.file_formats import Format
from sqltree.data.files.frames import open_frame
from sqltree.data.files.json_files import json_as_csv
from sqltree.data.files.lake.s3 import is_on_s3
from sqltree.data.files.lake.table_formats import Disk, table_at
from sqltree.data.files.locating import File, label_of, local_path, locate, unpacked
from sqltree.data.files.parquet import open_parquet
from sqltree.engines.duckdb import DuckDBEngine
from sqltree.errors import DataError, OptionError
from sqltree.messages import progress
from sqltree.options.data_options import ReadOptions


@contextmanager
def open_files(engine: DuckDBEngine, source: str, read: ReadOptions, verbatim: bool) -> Iterator[Source]:
    label = label_of(source)
    progress(f"reading {label}")
    if opened := _in_lake(engine, source, label, lambda copies: _open_by_format(engine, copies, label, read, verbatim)):
        yield opened
        return
    files = locate(source, engine.folder)
    user_files = [file.path.resolve() for file in files if file.path.parent != engine.folder]
    fingerprints = {path: _fingerprint(path) for path in user_files}
    try:
        yield replace(_open_by_format(engine, files, label, read, verbatim), files=tuple(user_files))
    except Exception:
        # If a file has changed, that probably caused the error, so report it instead.
        _refuse_changes(fingerprints)
        raise
    _refuse_changes(fingerprints)


def _in_lake(
    engine: DuckDBEngine, source: str, label: str, open_copies: Callable[[Sequence[File]], Source]
) -> Source | None:
    """The source, if it is on S3 or is a Delta or Iceberg table."""
    table = table_at(local_path(source), Disk()) if source else None
    if not (table or is_on_s3(source) or source.lower().startswith("iceberg://")):
        return None
    from sqltree.data.files.lake.lake_source import open_catalog_table, open_lake_table, open_on_s3

    if is_on_s3(source):
        return open_on_s3(engine, source, label, open_copies)
    return open_lake_table(engine, table, Disk(), label) if table else open_catalog_table(engine, source, label)


def _fingerprint(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino


def _refuse_changes(fingerprints: dict[Path, tuple[int, int, int] | None]) -> None:
    for path, fingerprint in fingerprints.items():
        if _fingerprint(path) != fingerprint:
            raise DataError(f"{path} changed while it was being read. Run again once it is complete.") from None


def _open_by_format(
    engine: DuckDBEngine, files: Sequence[File], label: str, read: ReadOptions, verbatim: bool
) -> Source:
    # Spark leaves a file of no bytes for a partition without rows.
    files = [file for file in files if file.path.stat().st_size] or files[:1]
    files, formats = zip(*(unpacked(file, engine.folder) for file in files), strict=True)
    if len(set(formats)) > 1:
        kinds = " and ".join(sorted(set(formats)))
        raise DataError(f"{label} has both {kinds} files. Choose one kind with a glob, such as '*.parquet'.")
    if read.sheet is not None and formats[0] is not Format.WORKBOOK:
        raise OptionError(f"--sheet is for workbooks, and {label} is {formats[0]}. Leave it out.")
    match formats[0]:
        case Format.PARQUET:
            return open_parquet(engine, files, label)
        case Format.ARROW:
            return open_frame(engine, _arrow_rows(files, label), label)
        case Format.SPSS | Format.STATA | Format.SAS | Format.ARFF:
            from sqltree.data.files.stats.stats_source import open_stats_files

            return open_stats_files(engine, files, formats[0], label, read.encoding)
        case Format.WORKBOOK:
            from sqltree.data.files.workbooks import workbook_as_csv

            files = [workbook_as_csv(file, read.sheet, read.decimal or ".", engine.folder) for file in files]
            read = replace(read, delimiter=",", encoding="utf-8", quote="double")
        case Format.JSON:
            files = [json_as_csv(engine, file) for file in files]
            read = replace(read, delimiter=",", encoding="utf-8", quote="double", header_line=1, data_line=2)
    from sqltree.data.files.delimited import open_delimited

    return open_delimited(engine, files, label, read, verbatim)


def _arrow_rows(files: Sequence[File], label: str) -> pa.Table:
    try:
        tables = [pa.ipc.open_file(pa.OSFile(str(file.path))).read_all() for file in files]
        return pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowException as error:
        raise DataError(f"Cannot read {label} as Arrow: {error}. Write it again, or as Parquet.") from None
