"""Starts jobs as a user does: with spark-submit, from a folder outside the checkout."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pyspark
import pytest

SPARK_HOME = Path(pyspark.__file__).parent
EXTENSIONS = (
    "io.delta.sql.DeltaSparkSessionExtension,"
    "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
)


def pytest_addoption(parser):
    for name in ("repository", "coordinates", "formats", "comet"):
        parser.addoption(f"--{name}")


def without_stacks(output):
    return "\n".join(line for line in output.splitlines() if not line.startswith("\tat "))[-8000:]


class Installation:
    def __init__(self, config, folder):
        self.folder = folder
        self.repository = Path(config.getoption("repository"))
        self.coordinates = config.getoption("coordinates")
        _, name, version = self.coordinates.split(":")
        self.serac = str(self.repository / "io/serac" / name / version / f"{name}-{version}.jar")
        self.formats = config.getoption("formats").split(os.pathsep)
        self.comet = config.getoption("comet")
        self.environment = os.environ | {
            "PYSPARK_PYTHON": sys.executable,
            "SPARK_HOME": str(SPARK_HOME),
        }
        self.settings = {
            "spark.master": "local-cluster[2,1,1024]",
            "spark.jars": ",".join([*self.formats, self.serac]),
            "spark.plugins": "io.serac.spark.SeracPlugin",
            "spark.serac.strict": "true",
            "spark.sql.extensions": EXTENSIONS,
            "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
            "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
            "spark.sql.catalog.lake.type": "hadoop",
            "spark.sql.catalog.lake.warehouse": str(folder / "lake"),
            "spark.sql.shuffle.partitions": "2",
            "spark.databricks.delta.snapshotPartitions": "1",
            "spark.ui.enabled": "false",
            "spark.log.level": "WARN",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        }

    def put_on_class_path(self, *more):
        jars = os.pathsep.join([*self.settings.pop("spark.jars").split(","), *more])
        self.settings["spark.driver.extraClassPath"] = jars
        self.settings["spark.executor.extraClassPath"] = jars

    def command(self, program, *arguments):
        settings = [
            part for key, value in self.settings.items() for part in ("-c", f"{key}={value}")
        ]
        return [str(SPARK_HOME / "bin" / program), *settings, *arguments]

    def run(self, program, *arguments):
        done = subprocess.run(
            self.command(program, *arguments),
            check=False,
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, without_stacks(done.stdout + done.stderr)
        return done.stdout

    def output_of(self, job, *arguments):
        jobs = shutil.copytree(
            Path(__file__).parent / "jobs", self.folder / "jobs", dirs_exist_ok=True
        )
        return self.run("spark-submit", str(jobs / job), *arguments).splitlines()

    def submit(self, job, *arguments):
        """The job makes its own assertions, and says when it has passed them all."""
        assert "passed" in self.output_of(job, *arguments)


@pytest.fixture
def spark(pytestconfig, tmp_path):
    return Installation(pytestconfig, tmp_path)


@pytest.fixture
def two_hosts(spark):
    """The URL of a cluster with two host names, since Spark speculates only across hosts."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    url = f"spark://127.0.0.1:{port}"

    def start(kind, host, *arguments):
        program = [SPARK_HOME / "bin/spark-class", f"org.apache.spark.deploy.{kind}"]
        return subprocess.Popen(
            [*program, "--host", host, "--webui-port", "0", *arguments],
            env=spark.environment | {"SPARK_LOCAL_IP": "127.0.0.1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    daemons = [start("master.Master", "127.0.0.1", "--port", str(port))]
    for host in ("127.0.0.1", "localhost"):
        folder = spark.folder / host
        daemons.append(start("worker.Worker", host, "--cores", "1", "--work-dir", folder, url))
    yield url
    for daemon in reversed(daemons):
        daemon.terminate()
        daemon.wait()
