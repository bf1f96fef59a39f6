"""Kills one of this job's own executors during a write, and with it the blocks that it holds."""

import psutil
from executors import executors, interrupt, one_that_writes
from pyspark.sql import SparkSession
from twins import MERGE, MERGE_ON_READ, SMALL_ROW_GROUPS, Twins, numbers

spark = SparkSession.builder.config("spark.serac.runtimeFilter.minRows", 1).getOrCreate()
lake = Twins(spark, "lake.db")
lake.change(f"CREATE TABLE {{t}} USING iceberg {MERGE_ON_READ} AS {numbers(300_000)}")
lake.change("DELETE FROM {t} WHERE id % 7 = 0")
lake.change(SMALL_ROW_GROUPS)


def survive(statement, find_victim, twins=lake):
    twins.on_stock(statement)
    processes = executors(spark)
    interrupt(
        spark, statement.format(t=twins.serac), lambda: find_victim(processes), psutil.Process.kill
    )
    twins.assert_same()


def one_that_stores_the_source(processes):
    status = spark._jsc.sc().env().blockManager().master().getStorageStatus()
    holders = [part.blockManagerId().executorId() for part in status if part.rddBlocks().size()]
    for process in processes:
        arguments = process.cmdline()
        if arguments[arguments.index("--executor-id") + 1] in holders:
            return process
    return None


def one_that_writes_delta(processes):
    return one_that_writes(processes, ".snappy.parquet")


survive(MERGE % 200_000, one_that_stores_the_source)
survive(MERGE % 300_000, one_that_writes)
assert lake.native_commits() == 4
vectors = spark.sql(f"SELECT referenced_data_file FROM {lake.serac}.delete_files").collect()
assert len(set(vectors)) == len(vectors) > 0

# The executor also holds pieces of the shuffle, which are then made again.
lake.change("ALTER TABLE {t} WRITE ORDERED BY data")
lake.change("ALTER TABLE {t} SET TBLPROPERTIES ('write.merge.mode' = 'copy-on-write')")
survive(f"INSERT INTO {{t}} {numbers(300_000)}", one_that_writes)
assert "SeracSort" in lake.explain(MERGE % 300_000)
survive(MERGE % 300_000, one_that_writes)
assert lake.native_commits() == 6

delta = Twins(spark, "default")
spark.conf.set("parquet.block.size", 10_000)
vectors = "TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')"
delta.change(f"CREATE TABLE {{t}} USING delta {vectors} AS {numbers(1000)}")
survive(f"INSERT INTO {{t}} {numbers(1_000_000)}", one_that_writes_delta, delta)
report = spark.sql("CALL serac.system.report()")
writes = report.where("operation = 'write data files' AND `table` LIKE 'file:%'")
assert [(row.native, row["count"]) for row in writes.collect()] == [(True, 2)]
print("passed")
