"""Options for how a source is read and which part each column plays."""

from dataclasses import dataclass

from sqltree.model.option_spec import OptionGroup, option


@dataclass(frozen=True)
class ReadOptions(OptionGroup):
    """Taken by every command that has a source."""

    where: str | None = option(None, str, "Use only the rows that meet this SQL condition.", "SQL")
    na: tuple[str, ...] = option((), tuple, "A value that means missing, everywhere or in one column.", "[COL=]VALUE")
    schema: str | None = option(None, str, "avenir JSON schema of a CSV without a header.", "FILE")


@dataclass(frozen=True)
class ColumnOptions(OptionGroup):
    """Taken by the commands that learn from a source."""

    features: tuple[str, ...] = option((), tuple, "Use only these columns. Patterns and @FILE are allowed.", "COLS")
    exclude: tuple[str, ...] = option((), tuple, "Leave these columns out. Patterns and @FILE are allowed.", "COLS")
    categorical: tuple[str, ...] = option((), tuple, "Treat these columns as categories.", "COLS")
    numeric: tuple[str, ...] = option((), tuple, "Treat these columns as numbers.", "COLS")
    hierarchy: tuple[str, ...] = option((), tuple, "A taxonomy: a CSV with one column per level, finest first.", "FILE")
    weight: str | None = option(None, str, "Column of relative weights, rescaled to mean 1.", "COL")
    frequency: str | None = option(None, str, "Column that says how many copies each row stands for.", "COL")
