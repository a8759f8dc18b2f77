"""A tree as SQL that scores a table without sqltree."""

from collections.abc import Mapping

from sqlglot import exp

from sqltree.api.stored import HasModel, chosen_model
from sqltree.data.names import Names
from sqltree.engines.connect import connect
from sqltree.model.errors import DataError, EngineError, OptionError, suggest
from sqltree.model.features import Storage
from sqltree.model.messages import note
from sqltree.model.option_spec import refuse_unknown
from sqltree.model.run_options import RunOptions
from sqltree.model.tree import Model
from sqltree.scoring.columns import Scoring, scoring_of
from sqltree.scoring.exported import as_dbt_model, as_select, as_view
from sqltree.scoring.output import PathLike, write_file
from sqltree.scoring.table_names import named_table
from sqltree.sql.expressions import column
from sqltree.sql.expressions import name as identifier
from sqltree.sql.values import feature_value

FORMATS = ("select", "view", "dbt")


def export(
    table: str,
    *,
    tree: HasModel | None = None,
    store: object = None,
    store_schema: str | None = None,
    name: str | None = None,
    tree_version: int | None = None,
    db: object = None,
    dialect: str | None = None,
    format: str | None = None,
    view: str | None = None,
    prefix: str | None = None,
    explain: bool = False,
    out: PathLike | None = None,
    replace: bool = False,
    **options: object,
) -> str:
    """SQL that gives the rows of `table` the same columns and values as `predict` does.

    `format` is select, dbt, or view, which `view` names. If `db` has the table, the SQL is fitted to its column
    types, and `dialect` defaults to that database's; otherwise it defaults to DuckDB's.
    """
    refuse_unknown(options, RunOptions)
    run = RunOptions.of(options | {"dialect": dialect})
    format = _checked_format(format, view)
    source = named_table(table, "--table")
    model = chosen_model(tree, store, store_schema, db, name, tree_version, run)
    dialect, columns = (run.dialect or "duckdb", None) if db is None else _described(source, db, run)
    scoring = _scoring(model, table, columns, prefix or "", explain)
    if format == "view":
        beside = exp.Table(**source.args | {"this": identifier(f"{source.name}_scored")})
        text = as_view(model, scoring, source, dialect, beside if view is None else named_table(view, "--view"))
    else:
        text = (as_dbt_model if format == "dbt" else as_select)(model, scoring, source, dialect)
    if out is not None:
        write_file(out, f"{text}\n".encode(), replace=replace)
    return text


def _checked_format(format: str | None, view: str | None) -> str:
    if format is not None and format not in FORMATS:
        raise OptionError(f"--format cannot be {format!r}. {suggest(format, FORMATS)}")
    if view is not None and format not in (None, "view"):
        raise OptionError(f"--view names a view, and --format {format} makes none. Give one of them.")
    return format or ("select" if view is None else "view")


def _described(source: exp.Table, db: object, run: RunOptions) -> tuple[str, Mapping[str, Storage] | None]:
    """The dialect to write, and the table's columns if this database is the one that will run it."""
    with connect(db, run) as engine:
        if run.dialect not in (None, engine.dialect):
            return str(run.dialect), None
        try:
            return engine.dialect, engine.columns(source)
        except EngineError:
            note(f"{engine.label} has no readable table {source.name!r} yet, so the SQL expects the training columns.")
            return engine.dialect, None


def _scoring(model: Model, table: str, columns: Mapping[str, Storage] | None, prefix: str, explain: bool) -> Scoring:
    trained_on = [feature.column for feature in (*model.features, model.target)]
    names = Names(trained_on if columns is None else columns, repr(table))
    values = {}
    for feature in model.used_features:
        found = names.get(feature.column)
        if found is None:
            raise DataError(
                f"The tree needs a column {feature.column!r}, which {table!r} lacks. {names.hint(feature.column)}"
            )
        values[feature.name] = feature_value(feature, column(found), columns[found] if columns else None)
    scoring = scoring_of(model, values, prefix, explain=explain, shapes=None)
    scoring.refuse_clashes(columns or trained_on, repr(table) if columns else "The table that the tree was grown on")
    return scoring
