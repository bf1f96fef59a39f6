"""The published jar in each place that users put it, on executors of their own."""

import re
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pyspark
import pytest

SERAC = "io.serac.spark.SeracPlugin"
COMET = "org.apache.spark.CometPlugin"
CONDA_PROGRAM = Path(__file__).parents[2] / "scripts/conda-program"


def test_jars(spark):
    spark.submit("every_path.py")


def test_packages_with_kryo(spark):
    settings = spark.folder / "ivy.xml"
    settings.write_text(
        "<ivysettings><settings defaultResolver='built'/><resolvers><ibiblio name='built'"
        f" m2compatible='true' root='{spark.repository.as_uri()}'/></resolvers></ivysettings>"
    )
    spark.settings |= {
        "spark.jars": ",".join(spark.formats),
        "spark.jars.packages": spark.coordinates,
        "spark.jars.ivySettings": str(settings),
        "spark.jars.ivy": str(spark.folder / "ivy"),
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    }
    spark.submit("every_path.py")


def test_class_path_on_the_newest_java(spark):
    if not pyspark.__version__.startswith("3."):
        java = subprocess.check_output([CONDA_PROGRAM, "--own", "java", "openjdk=21"], text=True)
        spark.environment["JAVA_HOME"] = str(Path(java.strip()).resolve().parents[1])
    spark.put_on_class_path()
    spark.submit("every_path.py")


def test_executors_that_are_killed(spark):
    spark.submit("killed_executor.py")


def test_a_replica_whose_job_is_killed(spark):
    page = (Path(__file__).parents[2] / "docs/changes.md").read_text()
    example = spark.folder / "example.py"
    example.write_text(page.split("```python")[1].split("```")[0])
    assert "halting" in spark.output_of("replica.py", str(example), "dies")
    spark.submit("replica.py", str(example), "ends")


@pytest.mark.parametrize("table_format", ["iceberg", "delta"])
def test_maintenance_that_is_killed(spark, table_format):
    spark.settings["spark.master"] = "local[2]"
    assert "halting" in spark.output_of("killed_maintenance.py", table_format, "dies")
    spark.submit("killed_maintenance.py", table_format, "ends")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process")
def test_a_refused_commit_and_a_full_spill_disk(spark):
    spark.submit("failed_writes.py")


def test_a_speculative_task(spark, two_hosts):
    spark.settings |= {
        "spark.master": two_hosts,
        "spark.speculation": "true",
        "spark.speculation.quantile": "0.5",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.cores.max": "2",
    }
    spark.submit("speculation.py")


def test_executors_without_the_library(spark):
    spark.settings["spark.serac.strict"] = "false"
    spark.settings["spark.executor.extraJavaOptions"] += " -Dserac.library.path=missing"
    spark.submit("without_library.py")


def test_spark_sql_with_the_formats_on_the_class_path(spark):
    spark.settings |= {"spark.master": "local[2]", "spark.jars": ",".join(spark.formats)}
    spark.put_on_class_path()
    spark.settings["spark.jars"] = spark.serac
    output = spark.run(
        "spark-sql",
        "-e",
        "CREATE TABLE lake.db.t USING iceberg AS SELECT id FROM range(5);"
        "SELECT 'sum', sum(id) FROM lake.db.t; EXPLAIN SELECT * FROM lake.db.t",
    )
    assert "sum\t10" in output and "[Serac]" in output


@pytest.mark.parametrize("plugins", [(SERAC, COMET), (COMET, SERAC)], ids=["first", "second"])
def test_beside_comet(spark, plugins):
    if not spark.comet:
        pytest.skip("Comet is tested on the newest Spark line")
    spark.put_on_class_path(spark.comet)
    spark.settings |= {
        "spark.master": "local[2]",
        "spark.plugins": ",".join(plugins),
        "spark.shuffle.manager": "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
        "spark.memory.offHeap.enabled": "true",
        "spark.memory.offHeap.size": "2g",
        "spark.comet.scan.icebergNative.enabled": "true",
        "spark.comet.write.iceberg.enabled": "true",
    }
    spark.submit("beside_comet.py")


def test_the_jar_carries_its_licences(spark):
    with ZipFile(spark.serac) as jar:
        folders = {
            name.split("/")[2].split("-")[0] for name in jar.namelist() if "/licenses/" in name
        }
        assert {"parquet", "roaring", "zstd", "ring"} <= folders
        assert b"Apache License" in jar.read("META-INF/LICENSE")


@pytest.mark.skipif(sys.platform != "linux", reason="glibc is Linux's")
@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_the_library_needs_no_glibc_past_2_28(spark, processor):
    with ZipFile(spark.serac) as jar:
        library = jar.read(f"io/serac/native/linux-{processor}/libserac.so")
    assert max(int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", library)) <= 28
