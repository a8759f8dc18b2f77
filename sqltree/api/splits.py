"""Ranking candidate splits."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sqltree.analysis.avenir_config import Config
from sqltree.analysis.splits import rank_splits
from sqltree.data.names import names_of
from sqltree.data.source import open_source
from sqltree.data.understand import understand
from sqltree.model.data_options import ColumnOptions, ReadOptions
from sqltree.model.messages import progress
from sqltree.model.option_spec import refuse_unknown
from sqltree.model.question_options import SplitsOptions
from sqltree.model.run_options import RunOptions
from sqltree.report.splits import SplitsReport


def splits(
    source: object,
    target: str | None = None,
    feature: str | Iterable[str] | None = None,
    *,
    db: object = None,
    **options: Any,
) -> SplitsReport:
    """Rank every candidate split of one feature, several, or all. The options are those of `sqltree splits`."""
    refuse_unknown(options, SplitsOptions, ReadOptions, ColumnOptions, RunOptions)
    config = Config(SplitsOptions.of(options).config)
    options = config.beneath(options)
    asked, read, columns = SplitsOptions.of(options), ReadOptions.of(options), ColumnOptions.of(options)
    named = ColumnOptions.of({"features": feature}).features
    progress("reading the source")
    with open_source(source, db, read, RunOptions.of(options)) as opened:
        if not columns.hierarchy:
            names_of(opened).select(named, "--feature")
        columns = replace(columns, features=(*named, *columns.features) or config.features(opened))
        ranking = rank_splits(understand(opened, target, columns, read), asked)
    return SplitsReport(**vars(ranking), avenir_delimiter=config.output_delimiter)
