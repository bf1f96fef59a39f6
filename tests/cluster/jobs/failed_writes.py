"""A sorted write that fails leaves the table and its folder as they were."""

import psutil
import pytest
from executors import executors
from pyspark.sql import SparkSession
from pyspark.sql.functions import lit
from twins import Twins, numbers

spark = SparkSession.builder.getOrCreate()
lake = Twins(spark, "lake.db")
lake.change(f"CREATE TABLE {{t}} USING iceberg AS {numbers(1000)}")
first = spark.sql(f"SELECT snapshot_id FROM {lake.serac}.snapshots").first()[0]
lake.change("ALTER TABLE {t} WRITE ORDERED BY data")
lake.change(f"INSERT INTO {{t}} {numbers(1000)}")
rows = spark.sql(numbers(300_000))


def assert_unchanged():
    lake.assert_same()
    assert lake.native_commits() == 2
    lake.assert_no_stray_file()


# The commit is refused, since rows were added after the first snapshot.
checked = {"isolation-level": "serializable", "validate-from-snapshot-id": str(first)}
with pytest.raises(Exception, match="Found conflicting files"):
    rows.writeTo(lake.serac).options(**checked).overwrite(lit(True))
assert_unchanged()

# A limit on the size of their files stands in for the executors' full disks.
spark.conf.set("spark.serac.memory.max", "2m")
for executor in executors(spark):
    executor.rlimit(psutil.RLIMIT_FSIZE, (3 << 20, psutil.RLIM_INFINITY))
with pytest.raises(Exception, match="a sort's spill file in .*: File too large"):
    rows.writeTo(lake.serac).option("distribution-mode", "none").append()
assert_unchanged()
print("passed")
