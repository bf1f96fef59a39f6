"""The wheel, installed in a new virtual environment away from the checkout."""

import os
import re
import subprocess
import sysconfig
import venv
from pathlib import Path

import pyspark
import pytest
from conftest import SPARK_HOME, without_stacks

CHECKOUT = Path(__file__).parents[2]
LINE = ".".join(pyspark.__version__.split(".")[:2])

JOB = """
import sys
import serac
from pyspark.sql import SparkSession

builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
for setting in sys.argv[1:]:
    builder.config(*setting.split("=", 1))
assert serac.configure(serac.configure(builder)) is builder
spark = builder.getOrCreate()
spark.sql("CREATE TABLE lake.db.t USING iceberg AS SELECT * FROM range(5)")
plan = spark.table("lake.db.t")._jdf.queryExecution().executedPlan().toString()
assert "[Serac]" in plan, plan
assert serac.configure(SparkSession.builder).getOrCreate() is spark
for key in ("spark.plugins", "spark.sql.extensions"):
    print(key, spark.sparkContext.getConf().get(key))
"""
OWN_PLUGIN = "org.apache.spark.deploy.DriverTimeoutPlugin" if LINE != "3.5" else ""
OWN_EXTENSION = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Its PySpark is that of the tests, which saves a download."""
    folder = tmp_path_factory.mktemp("venv")
    venv.create(folder, with_pip=True)
    packages = next(folder.glob("lib/*/site-packages"))
    (packages / "pyspark.pth").write_text(sysconfig.get_path("purelib"))
    wheel = max(CHECKOUT.glob("dist/serac_spark-*.whl"), key=lambda path: path.stat().st_mtime)
    subprocess.run([folder / "bin/pip", "install", "--quiet", "--no-index", wheel], check=True)
    return folder / "bin/python"


def run(folder, *command, **variables):
    done = subprocess.run(
        command,
        check=False,
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=600,
    )
    return done.stdout if done.returncode == 0 else without_stacks("failed: " + done.stderr)


@pytest.mark.skipif(LINE != "4.1", reason="the example names the Iceberg jar for Spark 4.1")
def test_the_readmes_example(python, tmp_path):
    readme = (CHECKOUT / "README.md").read_text()
    example = re.search(r"```python\n(.*?)```", readme, re.DOTALL).group(1)

    output = run(tmp_path, python, "-c", example)

    assert re.search(r"\| +900000\|450000000000\|", output), output
    assert re.search(r"lake.db.t *\|read *\|true", output), output
    assert "|false" not in output


@pytest.mark.parametrize("source", ["builder", "defaults", "arguments", "spark-submit"])
def test_the_users_own_settings_are_kept(python, spark, source):
    settings = {
        "spark.jars": spark.formats[0],
        "spark.plugins": OWN_PLUGIN,
        "spark.sql.extensions": OWN_EXTENSION,
    } | {key: value for key, value in spark.settings.items() if ".catalog.lake" in key}
    pairs = [f"{key}={value}" for key, value in settings.items()]
    options = ["--jars", spark.formats[0]] + [
        part for pair in pairs[1:] for part in ("--conf", pair)
    ]
    (spark.folder / "job.py").write_text(JOB)
    (spark.folder / "spark-defaults.conf").write_text("\n".join(pairs))
    command, variables = {
        "builder": ([python, "job.py", *pairs], {}),
        "defaults": ([python, "job.py"], {"SPARK_CONF_DIR": str(spark.folder)}),
        "arguments": (
            [python, "job.py"],
            {"PYSPARK_SUBMIT_ARGS": " ".join([*options, "pyspark-shell"])},
        ),
        "spark-submit": (
            [SPARK_HOME / "bin/spark-submit", *options, "job.py"],
            {"PYSPARK_PYTHON": str(python), "SPARK_HOME": str(SPARK_HOME)},
        ),
    }[source]

    output = run(spark.folder, *command, **variables)

    plugins = f"{OWN_PLUGIN},io.serac.spark.SeracPlugin".lstrip(",")
    assert f"spark.plugins {plugins}\n" in output, output
    assert f"spark.sql.extensions {OWN_EXTENSION},io.serac.spark.SeracExtensions\n" in output


def test_an_unsupported_pyspark(python, tmp_path):
    job = "import pyspark, serac; pyspark.__version__ = '3.4.4'; serac.configure(None)"

    output = run(tmp_path, python, "-c", job)

    assert "no jar for PySpark 3.4.4. It supports these releases: 3.5, 4.0, 4.1" in output


def test_a_session_that_is_running_without_serac(python, tmp_path):
    job = (
        "import serac; from pyspark.sql import SparkSession;"
        "SparkSession.builder.getOrCreate(); serac.configure(SparkSession.builder)"
    )

    assert "Spark is running without Serac" in run(tmp_path, python, "-c", job)
