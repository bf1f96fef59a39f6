"""Runs the example of docs/changes.md, which is given as a file. A first run dies partway."""

import runpy
import sys
import time
from threading import Thread

from pyspark.sql import SparkSession
from twins import MERGE, MERGE_ON_READ, numbers

spark = SparkSession.builder.getOrCreate()
example, dies = sys.argv[1], sys.argv[2] == "dies"
SOURCE, REPLICA = "lake.db.source", "lake.db.replica"


def change(*statements):
    for statement in statements:
        spark.sql(statement.format(t=SOURCE))


def halt_after_a_merge():
    """The MERGE has committed by then, but its batch has hardly had time to."""
    table = spark._jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(
        spark._jsparkSession, REPLICA
    )
    first = table.currentSnapshot().snapshotId()
    while table.currentSnapshot().snapshotId() == first:
        time.sleep(0.005)
        table.refresh()
    print("halting", flush=True)
    spark._jvm.java.lang.Runtime.getRuntime().halt(0)


if dies:
    spark.sql(f"CREATE TABLE {REPLICA} USING iceberg {MERGE_ON_READ} AS {numbers(0)}")
    change(
        f"CREATE TABLE {{t}} USING iceberg {MERGE_ON_READ} AS {numbers(20_000)}",
        "DELETE FROM {t} WHERE id % 7 = 0",
        MERGE % 9000,
    )
    Thread(target=halt_after_a_merge, daemon=True).start()
else:
    change(
        "CALL lake.system.rewrite_data_files(table => '{t}',"
        " options => map('rewrite-all', 'true'))",
        "UPDATE {t} SET data = 'updated' WHERE id % 11 = 0",
    )

runpy.run_path(example, {"spark": spark})

spark.conf.set("spark.serac.enabled", "false")
assert sorted(spark.table(REPLICA).collect()) == sorted(spark.table(SOURCE).collect())
print("passed")
