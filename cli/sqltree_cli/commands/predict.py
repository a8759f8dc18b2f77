from typing import Any

import click

import sqltree
from sqltree_cli.options import db_option, example, options_of, source_argument, tree_options
from sqltree_cli.terminal import end_progress


@click.command(
    epilog=example(
        "sqltree predict new_patients.csv --out scores.parquet",
        "sqltree predict clinic.patients --db postgresql://host/clinic --into clinic.scores",
    )
)
@source_argument
@click.option(
    "--out", type=click.Path(readable=False), metavar="FILE", help="A .csv or .parquet file. Default: CSV on stdout."
)
@click.option("--into", metavar="TABLE", help="Score inside the --db database, into this new table.")
@click.option(
    "--replace", is_flag=True, help="Replace the --into table, or an --out file that is not an earlier result."
)
@click.option("--explain", is_flag=True, help="Add each row's rule path.")
@click.option("--prefix", metavar="TEXT", help="Put this before the name of each added column.")
@tree_options
@db_option
@options_of(sqltree.ReadOptions, sqltree.RunOptions)
def command(source: str, **options: Any) -> None:
    """Score rows with a stored tree.

    Writes the source's columns, then node_id, prediction and one p_<class> for each class.
    """
    if options["out"] in (None, "-") and options["into"] is None:
        options["out"] = "-"
        end_progress()
    sqltree.predict(source, **options)
