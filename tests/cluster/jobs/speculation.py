"""Stops one of this job's own executors until a copy of its task has committed on the other."""

import psutil
from executors import executors, interrupt, one_that_writes
from pyspark.sql import SparkSession
from twins import SMALL_ROW_GROUPS, Twins, numbers

spark = SparkSession.builder.getOrCreate()
lake = Twins(spark, "lake.db")
lake.change(f"CREATE TABLE {{t}} USING iceberg AS {numbers(1000)}")
lake.change("ALTER TABLE {t} WRITE ORDERED BY data")
lake.change(SMALL_ROW_GROUPS)
# With no shuffle, the copy needs no block from the executor that is stopped.
lake.change("ALTER TABLE {t} SET TBLPROPERTIES ('write.distribution-mode' = 'none')")
insert = f"INSERT INTO {{t}} {numbers(1_000_000)}"
lake.on_stock(insert)
assert "SeracSort" in lake.explain(insert)

processes = executors(spark)
not_yet_writing = set(processes)


def last_to_write():
    """Until it writes, a task may fetch a broadcast from the other executor, and wait for that."""
    writer = one_that_writes(not_yet_writing)
    not_yet_writing.discard(writer)
    return None if not_yet_writing else writer


try:
    statement = insert.format(t=lake.serac)
    interrupt(spark, statement, last_to_write, psutil.Process.suspend)
finally:
    for process in processes:
        process.resume()

lake.assert_same()
assert lake.native_commits() == 2
lake.assert_no_stray_file()
print("passed")
