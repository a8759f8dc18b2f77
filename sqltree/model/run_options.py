"""Options for how statements run."""

from dataclasses import dataclass

from sqltree.model.option_spec import OptionGroup, option


@dataclass(frozen=True)
class RunOptions(OptionGroup):
    threads: int | None = option(None, int, "Threads for the engine. Default: all cores.", "N", minimum=1, maximum=4096)
    memory_limit: str | None = option(None, str, "Memory for the engine, such as 2GB; the rest spills.", "SIZE")
    show_sql: bool = option(False, bool, "Print every statement to stderr.")
