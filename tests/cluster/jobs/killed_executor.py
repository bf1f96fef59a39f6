"""Kills one of this job's own executors while it writes a file of a MERGE."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
from pyspark.sql import SparkSession
from twins import MERGE, MERGE_ON_READ, Twins, numbers

spark = SparkSession.builder.getOrCreate()
lake = Twins(spark, "lake.db")
lake.change(f"CREATE TABLE {{t}} USING iceberg {MERGE_ON_READ} AS {numbers(300_000)}")
lake.change("DELETE FROM {t} WHERE id % 7 = 0")
# Small row groups keep a file open for most of the task.
lake.change("ALTER TABLE {t} SET TBLPROPERTIES ('write.parquet.row-group-size-bytes' = '10000')")

driver = psutil.Process(spark._jvm.java.lang.ProcessHandle.current().pid())
executors = [child for child in driver.children() if "--executor-id" in child.cmdline()]


def is_writing(executor):
    with suppress(psutil.Error):
        files = executor.open_files()
        return any(file.path.endswith("-serac.parquet") and file.mode != "r" for file in files)


lake.on_stock(MERGE % 300_000)
with ThreadPoolExecutor() as pool:
    merge = pool.submit(spark.sql, (MERGE % 300_000).format(t=lake.serac))
    while not (victim := next(filter(is_writing, executors), None)):
        assert not merge.done(), "the MERGE ended before an executor was seen writing"
        time.sleep(0.005)
    victim.kill()
    merge.result()

lake.assert_same()
assert lake.native_commits() == 3
vectors = spark.sql(f"SELECT referenced_data_file FROM {lake.serac}.delete_files").collect()
assert len(set(vectors)) == len(vectors) > 0
print("passed")
