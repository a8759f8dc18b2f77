"""A source that has been opened, and the same source once its columns are understood."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sqltree.data.targets.base import RowVariables, Target
from sqltree.engines.base import Engine
from sqltree.features.feature import Feature, Storage
from sqltree.features.labels import Labels
from sqltree.objectives.base import Objective
from sqltree.objectives.target_parts import TARGET
from sqltree.options.growth_options import GrowthOptions
from sqltree.options.thresholds import Grid
from sqltree.sql.expressions import Expr, Relation


@dataclass(frozen=True)
class Source:
    """Rows in an engine, after --where. From a file they keep the file's order."""

    engine: Engine
    relation: Relation
    columns: Mapping[str, Storage]
    label: str
    """Words for where the rows come from; never a password."""
    files: tuple[Path, ...] = ()
    """The user's files that the rows come from, resolved."""
    from_text: bool = False
    """It is a text file or a workbook, where only a column of plain numbers has a type."""
    is_in_memory: bool = False
    """It is a frame, whose rows cannot change between one statement and the next."""
    is_converted: bool = False
    """It is a workbook or JSON, whose own numbers were turned into text with a decimal point."""
    decimal: str | None = None
    """The decimal mark that the file as a whole shows, which settles a value like 1,234."""
    row_labels: frozenset[str] = frozenset()
    """Columns that only number or name the rows."""
    factors: frozenset[str] = frozenset()
    """Columns of numbers that a frame declares to be categories."""
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The levels, lowest first, of each column that the source declares to be an ordered category."""
    labels: Labels = field(default_factory=Labels)
    """The labels of columns and values that the file itself holds. Those of --labels win over them."""
    missing_codes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The values in each column that the file declares to be missing. In a feature they become special codes."""
    missing_markers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The values and ranges that it declares to be missing besides, which no row has."""
    has_encoding: bool = False
    """It is typed, but --encoding applies to its text."""
    categories: Mapping[str, tuple[tuple[str, ...], bool]] = field(default_factory=dict)
    """For each categorical column of a frame that could be a target, its type's levels and whether they are ordered."""
    part_numbers: frozenset[str] = frozenset()
    """Columns of a typed source that hold numbers as text: beside tags such as `.a`, or in some of its files."""
    first_row: tuple[int, tuple[str, ...]] | None = None
    """For a text file, the line number and cells of its first row, which may hold the names that the user expects."""
    as_written: "Callable[[Collection[str]], Source] | None" = None
    """For a text file, the same rows with these columns as text, even if they hold only numbers."""
    prefetch: Callable[[Iterable[str]], None] = lambda names: None
    """Says which columns will be read, so that a source that fetches columns on demand gets them in one pass."""

    @property
    def is_columnar(self) -> bool:
        """Whether one column can be read at the cost of that column: from Parquet, or a file's scratch table."""
        return self.engine.can_create and bool(self.from_text or self.files)


@dataclass(frozen=True)
class Dataset:
    """Labelled rows, ready to count. All expressions are over `relation`."""

    source: Source
    outcome: Target
    """The target as it was read, with the rows that count."""
    features: tuple[Feature, ...]
    values: Mapping[str, Expr]
    """The typed value of each feature and of the target: NULL wherever it is missing, and never NaN."""
    levels: Mapping[str, tuple[str, ...]]
    """All levels of each feature that is not ordered, sorted as the classes are."""
    weight_column: str | None = None
    frequency_column: str | None = None
    where: str | None = None
    grids: Mapping[str, Grid] = field(default_factory=dict)
    """Per feature, the cuts that a schema asks for."""
    max_segments: Mapping[str, int] = field(default_factory=dict)
    """Per feature, the most segments that a schema allows."""
    code_positions: Mapping[str, Expr] = field(default_factory=dict)
    """For each feature with special codes, which of them a row holds, or NULL. In such rows its value is NULL."""
    largest: Mapping[str, int] = field(default_factory=dict)
    """For the features of whole numbers where it is known, the greatest distance of a value from 0."""

    @property
    def engine(self) -> Engine:
        return self.source.engine

    @property
    def target(self) -> Feature:
        return self.outcome.features[TARGET]

    @property
    def relation(self) -> Relation:
        return self.outcome.counted.relation

    @property
    def rows(self) -> int:
        """A row counts as often as its frequency says."""
        return self.outcome.counted.rows

    @property
    def stored_rows(self) -> int:
        """Each row counts once."""
        return self.outcome.counted.stored_rows

    @property
    def rows_without_target(self) -> int:
        return self.outcome.counted.rows_without_target

    @property
    def weight(self) -> Expr | None:
        return self.outcome.counted.weight

    @property
    def frequency(self) -> Expr | None:
        return self.outcome.counted.frequency

    @property
    def classes(self) -> tuple[str, ...]:
        """In sort order. A target without classes has none."""
        return tuple(self.outcome.class_rows)

    @property
    def class_rows(self) -> tuple[int, ...]:
        return tuple(self.outcome.class_rows.values())

    @property
    def variables(self) -> RowVariables:
        return self.outcome.variables

    def objective(self, options: GrowthOptions) -> Objective:
        """The objective that suits the target. It refuses options that do not."""
        return self.outcome.objective(options)
