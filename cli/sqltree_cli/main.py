"""The entry point: finds the command, and turns each failure into one message."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module

import click

import sqltree
from sqltree_cli.terminal import notes_and_progress

COMMANDS = (
    *("fit", "show", "edit", "predict", "promote", "describe", "list", "query", "copy", "export"),
    *("screen", "splits", "threshold", "cohort", "cv", "evaluate", "drift", "compare"),
    "check",
)


class Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        command: click.Command = import_module(f"sqltree_cli.commands.{name}").command
        return command

    def invoke(self, context: click.Context) -> object:
        try:
            with notes_and_progress():
                result = super().invoke(context)
            sys.stdout.flush()
            return result
        except BrokenPipeError:
            # The reader has all it wants. Python flushes stdout on exit, so point it somewhere harmless.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None
        except click.UsageError as error:
            error.message = sqltree.masked(error.message)  # type: ignore[misc]
            raise
        except (sqltree.SqltreeError, OSError) as error:
            lines = sqltree.masked(str(error)).split("\n")
            raise click.ClickException("\n".join(map(sqltree.printable, lines))) from None
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            context.exit(128 + signal.SIGINT)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(sqltree.__version__, prog_name="sqltree")
def cli() -> None:
    """Decision trees grown inside the database, with a branch for missing values."""


def main() -> None:
    # A scheduler's SIGTERM should clean up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Most objects come from imports and live to the end, so looking for garbage among them only slows a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Our matrices are too small to share out, and numpy's idle threads would spin on the cores that DuckDB needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    cli(prog_name="sqltree")
