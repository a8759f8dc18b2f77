"""What is particular to PostgreSQL: passwords, roles, live connections, types and long names."""

import re
import traceback
from datetime import datetime

import pyarrow as pa
import pytest

import sqltree
from sqltree.engines.connect import connect
from sqltree.sql.expressions import table
from tests.engines.conftest import needs
from tests.engines.servers import PASSWORD
from tests.engines.tables import (
    FEATURES,
    SMALL,
    assert_reproduces_counts,
    assert_same_tree,
    large,
    loaded,
    new_schema,
    patients,
    small,
)
from tests.engines.test_connect import OnlyDBAPI

pytestmark = needs("postgres")


def test_the_password_is_in_no_output_and_no_stored_table(postgres, run):
    source, schema = loaded(postgres, small), new_schema(postgres)
    where = ["--db", postgres.db, "--store-schema", schema]
    said = [
        run("fit", source, "--target", "y", "--show-sql", *where).output,
        run("fit", f"SELECT * FROM {source}", "--target", "y", *where).output,
        run("fit", "absent", "--target", "y", *where, fails=True).output,
        run("show", "--name", "absent", *where, fails=True).output,
        run("show", "--format", "json", *where).output,
        run("export", "--table", source, *where).output,
        str(postgres.sql(f"SELECT schema_to_xml('{schema}', false, false, '')")),
    ]
    assert "the query on postgresql://owner@" in said[-1]
    assert PASSWORD not in "".join(said)


@pytest.mark.parametrize("password", ["hunter2", "hunter2%zz", "x@hunter2", "hunter2/x", "1/hunter2", "hunter2/?x"])
def test_a_wrong_or_unreadable_password_is_not_repeated(postgres, password):
    url = postgres.db.replace(PASSWORD, password)
    with pytest.raises(sqltree.SqltreeError, match="password") as caught:
        sqltree.fit("t", db=url, save=True, **SMALL)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_reader_learns_before_the_fit_that_it_needs_another_store(postgres_reader, run):
    fit = ["fit", loaded(postgres_reader, small), "--target", "y", "--db", postgres_reader.db]
    refusal = run(*fit, fails=True).stderr
    assert "permission denied" in refusal and "--store" in refusal and "Read 200 rows" not in refusal
    run(*fit, "--store", "trees.duckdb")
    assert_same_tree(sqltree.load("trees.duckdb"), sqltree.fit(small(), target="y"))


def test_only_scratch_tables_are_analysed(postgres, capsys):
    sqltree.fit(loaded(postgres, small), db=postgres.db, show_sql=True, **SMALL)
    analyses = [line for line in capsys.readouterr().err.splitlines() if line.startswith("ANALYZE")]
    assert analyses and all(line.startswith('ANALYZE "sqltree_tmp_') for line in analyses)


def test_a_read_only_session_such_as_a_standby_gives_falls_back(postgres):
    url = postgres.db + "?options=-c%20default_transaction_read_only%3Don"
    assert_same_tree(sqltree.fit(loaded(postgres, small), db=url, **SMALL), sqltree.fit(small(), **SMALL))


@pytest.mark.parametrize("state", ["autocommit", "idle", "in a transaction"])
def test_a_live_connection_is_left_as_it_was(postgres, state):
    from psycopg.rows import dict_row

    source, schema = loaded(postgres, small), new_schema(postgres)
    with postgres.connect(autocommit=state == "autocommit", row_factory=dict_row) as connection:
        settings = connection.execute("SELECT name, setting FROM pg_settings").fetchall()
        if state == "idle":
            connection.commit()
        status = connection.info.transaction_status
        tree = sqltree.fit(source, db=connection, store_schema=schema, **SMALL)
        with pytest.raises(sqltree.SqltreeError, match="division by zero"):
            sqltree.fit(f"SELECT 1 / (x - 3) AS x, y FROM {source}", db=connection, **SMALL)
        assert_same_tree(sqltree.load(db=connection, store_schema=schema), tree)
        assert connection.info.transaction_status == status
        assert connection.execute("SELECT name, setting FROM pg_settings").fetchall() == settings
        assert not connection.execute("SELECT 1 FROM pg_class WHERE relname LIKE 'sqltree_tmp%'").fetchall()
        connection.rollback()
    is_kept = bool(postgres.sql(f"SELECT 1 FROM pg_namespace WHERE nspname = '{schema}'"))
    assert is_kept == (state != "in a transaction")


def test_the_plain_dbapi_path_finds_the_same_types(postgres):
    options = {"target": "died", "features": FEATURES}
    with postgres.connect() as connection:
        tree = sqltree.fit(loaded(postgres, patients), db=OnlyDBAPI(connection), dialect="postgres", **options)
    assert_same_tree(tree, sqltree.fit(patients(), **options))


@pytest.mark.parametrize("autocommit", [True, False])
def test_the_plain_dbapi_path_stores_and_scores(postgres, autocommit):
    source, schema = loaded(postgres, small), new_schema(postgres)
    with postgres.connect(autocommit=autocommit) as connection:
        where = {"db": OnlyDBAPI(connection), "dialect": "postgres"}
        where["db"].autocommit = autocommit
        tree = sqltree.fit(source, store_schema=schema, **where, **SMALL)
        tree.predict(source, into=f"{schema}.scores", **where)
        assert_same_tree(sqltree.load(db=postgres.db, store_schema=schema), tree)
        assert_reproduces_counts(tree, postgres.sql(f"SELECT * FROM {schema}.scores"), "y")


def test_enums_padded_text_collations_and_other_types(postgres):
    postgres.sql(
        """
        CREATE TYPE mood AS ENUM ('sad', 'glad');
        CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        CREATE TABLE typed (mood mood, code char(4), gene text COLLATE any_case, share numeric, extra jsonb, y int);
        INSERT INTO typed
        SELECT (ARRAY['sad', 'glad'])[i % 2 + 1]::mood, (ARRAY['a', 'bb', 'c'])[i % 3 + 1],
               (ARRAY['AA', 'Aa', 'aa', 'aa', 'aa'])[i % 5 + 1], CASE WHEN i % 7 > 0 THEN i % 7 / 4.0 ELSE 'NaN' END,
               '{"a": 1}', i % 2 + (i % 3 = 1)::int + (i % 5 = 1)::int + (i % 7 = 0)::int
        FROM generate_series(0, 209) AS i
        """
    )
    plain = postgres.sql("SELECT mood::text, code::text, gene, share::float8, y FROM typed")
    tree = sqltree.fit("typed", db=postgres.db, **SMALL)
    assert set(tree.importance) == {"mood", "code", "gene", "share"}
    assert_same_tree(tree, sqltree.fit(pa.Table.from_pylist(plain), **SMALL))
    scored = tree.predict("typed", db=postgres.db).to_pylist()
    assert all(row["prediction"] == str(row["y"]) and row["extra"] == '{"a": 1}' for row in scored)


def test_classes_whose_names_are_alike_for_63_bytes(postgres):
    classes = ["é" * 40 + "a", "é" * 40 + "b"]
    source = postgres.load(pa.table({"x": [1, 2] * 20, "y": classes * 20}))
    tree = sqltree.fit(source, db=postgres.db, **SMALL)
    assert tree.predict(source, db=postgres.db).column_names[-2:] == [f"p_{label}" for label in classes]
    tree.predict(source, db=postgres.db, into="long_names")
    for rows in (postgres.sql("SELECT * FROM long_names"), postgres.sql(tree.to_sql(source, "postgres"))):
        assert {tuple(row.values())[-2:] for row in rows} == {(1, 0), (0, 1)}


def test_dates_in_another_style_and_infinite_dates_are_scored(postgres, tmp_path):
    (tmp_path / "days.csv").write_text("day,y\n" + "2024-01-02,a\n2024-02-01,b\n" * 20)
    tree = sqltree.fit("days.csv", **SMALL)
    postgres.sql("CREATE TABLE days AS SELECT date '2024-02-01' AS day, timestamp 'infinity' AS valid_to")
    with postgres.connect(options="-c DateStyle=German") as connection:
        assert connection.execute(
            f"SELECT prediction FROM ({tree.to_sql('days', 'postgres').rstrip(';')}) t"
        ).fetchall() == [("b",)]
    assert tree.predict("days", db=postgres.db)["valid_to"].to_pylist() == [datetime.max]


def test_a_partition_is_known_for_one(postgres):
    postgres.sql('CREATE TABLE whole (x int) PARTITION BY LIST (x); CREATE TABLE "Part" PARTITION OF whole DEFAULT')
    with connect(postgres.db, sqltree.RunOptions()) as engine:
        assert [engine.is_part_of_another(table(name)) for name in ("whole", "Part", "absent")] == [False, True, False]


def test_a_partition_of_the_source_is_never_replaced(postgres):
    postgres.sql(
        """
        CREATE TABLE parted (x int, y int) PARTITION BY LIST (y);
        CREATE TABLE "First part" PARTITION OF parted FOR VALUES IN (0);
        CREATE TABLE second_part PARTITION OF parted DEFAULT;
        INSERT INTO parted SELECT i % 2, i % 2 FROM generate_series(1, 40) AS i
        """
    )
    tree = sqltree.fit("parted", db=postgres.db, **SMALL)
    with pytest.raises(sqltree.OptionError, match="part of another table"):
        tree.predict("parted", db=postgres.db, into="First part", replace=True)
    assert len(postgres.sql("SELECT * FROM parted")) == 40
    tree.predict("PARTED", db=postgres.db, into="Parted_Scores")
    assert len(postgres.sql("SELECT * FROM parted_scores")) == 40


@pytest.mark.parametrize("kind", ["date", "timestamp", "timestamptz"])
@pytest.mark.parametrize("engine", ["duck", "postgres"])
def test_an_infinite_date_is_missing(engine, kind, request):
    warehouse, source = request.getfixturevalue(engine), f"ends_{kind}"
    ends = "('2020-01-01', 0), ('2021-01-01', 1), ('infinity', 2), ('-infinity', 2)"
    rows = f"(VALUES {ends}) AS ends (x, y), generate_series(1, 10)"
    warehouse.sql(f"CREATE TABLE {source} AS SELECT CAST(x AS {kind}) AS x, y FROM {rows}")
    tree = sqltree.fit(source, db=warehouse.db, **SMALL)
    assert tree.model.missing_rows == {"x": 20}
    scored = tree.predict(source, db=warehouse.db).select(["y", "prediction"]).to_pylist()
    exported = warehouse.sql(f"SELECT y, prediction FROM ({tree.to_sql(source, db=warehouse.db)}) AS scored")
    assert len(scored) == len(exported) == 40
    assert all(row["prediction"] == str(row["y"]) for row in scored + exported)


def test_a_nul_character_among_many_levels_is_refused_by_name(postgres):
    levels = ["a\0b", *(f"level {at}" for at in range(19))]
    tree = sqltree.fit(pa.table({"x": levels * 20, "y": [0, 1] * 200}), **SMALL)
    with pytest.raises(sqltree.DataError, match="cannot hold the NUL character"):
        tree.predict(postgres.load(pa.table({"x": levels[1:]})), db=postgres.db)


def test_dealing_rows_into_folds_does_not_try_every_slot_for_each_row(postgres, monkeypatch):
    from sqltree.engines.postgres import PostgresEngine

    run, plans = PostgresEngine._run, []

    def explained(engine, text):
        if '"slot_fold"' in text:
            query = text.partition(" AS ")[2]
            plans.append(str(engine._fetch(f"EXPLAIN ANALYZE {query}").to_pylist()))
        run(engine, text)

    monkeypatch.setattr(PostgresEngine, "_run", explained)
    sqltree.cv(postgres.load(large(20_000)), db=postgres.db, target="y", folds=3, max_depth=1)
    [plan] = plans
    assert "Join" in plan
    assert sum(map(int, re.findall(r"Rows Removed by Join Filter: (\d+)", plan))) < 20_000
