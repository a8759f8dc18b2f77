"""The servers that the tests and the engine benchmark start and stop themselves."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

PASSWORD = "s3cret-pa55"
QUICK_JAVA = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"


def postgres_programs():
    """The folder that has initdb, or None. Debian keeps it off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


@contextmanager
def postgres_server():
    """A new server that listens only on a socket in its own folder. Gives a function from a role to its URL."""
    programs = postgres_programs()
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory(prefix="pg-") as folder:
        data, secret = Path(folder, "data"), Path(folder, "password")
        secret.write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
            shutil.chown(secret, user)

        def run(program, *arguments):
            command = [programs / program, "-D", data, *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        # A language's collation, as most servers have: it sorts text differently from the other engines.
        locale = ["--locale=C", "--locale-provider=icu", "--icu-locale=en-US", "--encoding=UTF8"]
        run("initdb", "--no-sync", "--username=owner", "--auth=scram-sha-256", f"--pwfile={secret}", *locale)
        settings = f"-c listen_addresses= -c unix_socket_directories={folder} -c fsync=off -c timezone=Pacific/Auckland"
        run("pg_ctl", "start", "--wait", f"--log={folder}/log", f"--options={settings}")
        try:
            yield lambda role="owner": f"postgresql://{role}:{PASSWORD}@{quote(folder, safe='')}/postgres"
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


@contextmanager
def spark_session(**more_settings):
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory(prefix="spark-") as folder:
        settings = {
            "spark.driver.memory": "3g",
            "spark.log.level": "OFF",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.session.timeZone": "Pacific/Auckland",
            "spark.sql.warehouse.dir": folder,
        }
        session = SparkSession.builder.master("local[2]").config(map=settings | more_settings).getOrCreate()
        try:
            yield session
        finally:
            session.stop()
