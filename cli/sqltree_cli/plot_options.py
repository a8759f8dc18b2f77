"""The options of the commands that can plot their result."""

from collections.abc import Callable

import click

from sqltree_cli.options import Command, stacked


def plot_options(subject: str) -> Callable[[Command], Command]:
    return stacked(
        click.option("--plot", metavar="FILE", help=f"Also plot {subject}, as .svg, .png or .pdf."),
        click.option("--replace", is_flag=True, help="Let --plot replace a file that sqltree did not draw."),
    )
