"""Halts the JVM while `maintain` compacts a table, or else finishes what such a run left."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pyspark.sql import SparkSession
from twins import MERGE_ON_READ, numbers

table_format, ending = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()
folder = Path("lake/db/t").absolute()
table, properties = {
    "iceberg": ("lake.db.t", MERGE_ON_READ),
    "delta": (f"delta.`{folder}`", "TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')"),
}[table_format]
maintain = f"CALL serac.system.maintain(table => '{table}')"
rows = numbers(600_000)


def assert_whole():
    digest = "SELECT count(*), sum(hash(id, data)) FROM "
    spark.conf.set("spark.serac.enabled", "false")
    expected = spark.sql(f"{digest} ({rows}) WHERE id % 7 != 0").collect()
    assert spark.sql(digest + table).collect() == expected
    spark.conf.set("spark.serac.enabled", "true")


if ending == "dies":
    spread = f"SELECT /*+ REPARTITION(6) */ * FROM ({rows})"
    spark.sql(f"CREATE TABLE {table} USING {table_format} {properties} AS {spread}")
    spark.sql(f"DELETE FROM {table} WHERE id % 7 = 0")
    files = set(folder.rglob("*.parquet"))
    running = ThreadPoolExecutor().submit(spark.sql, maintain)
    while set(folder.rglob("*.parquet")) == files:
        assert not running.done(), running.exception()
        time.sleep(0.002)
    print("halting", flush=True)
    spark._jvm.java.lang.Runtime.getRuntime().halt(0)
else:
    assert_whole()
    assert ("compact", "done") in [(row.step, row.status) for row in spark.sql(maintain).collect()]
    assert spark.sql(maintain).isEmpty()
    assert_whole()
    if table_format == "delta":
        log = f"json.`{folder}/_delta_log/*.json`"
        marked = spark.sql(
            f"SELECT _metadata.file_name, commitInfo.operation FROM {log}"
            " WHERE commitInfo.tags.`serac.version` IS NOT NULL"
        )
        assert "OPTIMIZE" in [row.operation for row in marked.collect()]
    print("passed")
