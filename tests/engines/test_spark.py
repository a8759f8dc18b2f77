"""What is particular to Spark: sessions, real executors, and Spark Connect."""

import os
import socket
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

import sqltree
from tests.engines.conftest import needs, require_spark
from tests.engines.servers import QUICK_JAVA
from tests.engines.tables import SMALL, assert_reproduces_counts, assert_same_tree, loaded, small

pytestmark = needs("spark")


def test_a_live_session_is_left_as_it_was(spark):
    source, settings = loaded(spark, small), spark.db.conf.getAll
    sqltree.fit(source, db=spark.db, **SMALL)
    assert spark.db.conf.getAll == settings
    assert spark.db._jsparkSession.sharedState().cacheManager().isEmpty()


def test_a_url_for_another_cluster_does_not_borrow_the_running_session(spark):
    with pytest.raises(sqltree.EngineError, match="already running"):
        sqltree.fit("t", db="spark://local[7]", **SMALL)


@pytest.fixture
def environment(tmp_path):
    """For a Spark of its own, since a process can have only one."""
    require_spark()
    settings = "spark.ui.enabled false\nspark.sql.shuffle.partitions 2\nspark.connect.grpc.binding.address 127.0.0.1\n"
    (tmp_path / "spark-defaults.conf").write_text(settings)
    return os.environ | {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_CONF_DIR": str(tmp_path),
        "JAVA_TOOL_OPTIONS": QUICK_JAVA,
    }


def test_the_command_line_fits_on_executors_and_its_tree_outlives_it(environment, tmp_path):
    def run(*arguments):
        done = subprocess.run(
            [sys.executable, "-m", "sqltree_cli", *arguments], env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    (tmp_path / "parts").mkdir()
    for part in range(2):
        pq.write_table(small().slice(100 * part, 100), tmp_path / "parts" / f"{part}.parquet")
    source = f"SELECT * FROM parquet.`{tmp_path / 'parts'}`"
    run("fit", source, "--db", "spark://local-cluster[2,1,1024]", "--target", "y", "--preset", "cart")
    assert run("show", "--db", "spark://local", "--format", "rules").strip() == sqltree.fit(small(), **SMALL).show(
        "rules"
    )


def test_a_connect_server_that_does_not_answer_gets_one_message_without_the_token():
    require_spark()
    with socket.socket() as deaf, pytest.raises(sqltree.EngineError, match="cannot be reached") as caught:
        deaf.bind(("127.0.0.1", 0))
        sqltree.fit("t", db=f"sc://127.0.0.1:{deaf.getsockname()[1]}/;token=hunter2", **SMALL)
    assert "hunter2" not in str(caught.value)


SERVER = """
import sys
from pyspark.sql import SparkSession
plugin = "org.apache.spark.sql.connect.SparkConnectPlugin"
settings = {"spark.plugins": plugin, "spark.connect.grpc.binding.port": sys.argv[1]}
SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
print("ready", flush=True)
sys.stdin.read()
"""


def test_spark_connect(environment, tmp_path):
    from pyspark.sql.connect.session import SparkSession

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    pq.write_table(small(), "rows.parquet")
    source, url = f"SELECT * FROM parquet.`{tmp_path / 'rows.parquet'}`", f"sc://127.0.0.1:{port}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", SERVER, str(port)], env=environment, **pipes) as server:
        assert server.stdout.readline() == b"ready\n"
        tree = sqltree.fit(source, db=f"{url}/;x-secret=hunter2", **SMALL)
        assert_same_tree(tree, sqltree.fit(small(), **SMALL))
        assert "hunter2" not in tree.show("json")
        with pytest.raises(sqltree.SqltreeError, match="absent"):
            sqltree.fit("absent", db=url, **SMALL)
        session = SparkSession(url)
        tree.predict(source, db=session, out="scores.parquet")
        assert session.sql("SHOW TABLES").count() == 0
        session.stop()
    assert_reproduces_counts(tree, pq.read_table("scores.parquet").to_pylist(), "y")
