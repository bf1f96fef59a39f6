"""Executors that cannot load the native library still run the writes that need it to shuffle."""

from pyspark.sql import SparkSession
from twins import Twins, numbers

spark = SparkSession.builder.getOrCreate()
lake = Twins(spark, "lake.db")
lake.change(
    "CREATE TABLE {t} USING iceberg PARTITIONED BY (bucket(3, id))"
    f" TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') AS {numbers(1000)}"
)
for statement in (f"INSERT INTO {{t}} {numbers(1000)}", "DELETE FROM {t} WHERE id % 7 = 0"):
    assert "on an executor, the native library did not load" in lake.explain(statement)
    lake.change(statement)
lake.assert_same()
print("passed")
