"""Every native path once. Strict mode fails any that an executor cannot run."""

from pyspark.sql import SparkSession
from twins import MERGE, MERGE_ON_READ, Twins, numbers, plan_of

spark = SparkSession.builder.getOrCreate()


def delete_by_equality(name, key):
    """Spark SQL writes no equality deletes, so a file of the key is committed as one."""
    iceberg = spark._jvm.org.apache.iceberg
    keys = "lake.db.keys"
    spark.sql(f"CREATE OR REPLACE TABLE {keys} USING iceberg AS SELECT {key}L AS id")
    path, size = spark.sql(f"SELECT file_path, file_size_in_bytes FROM {keys}.files").first()
    table = iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, name)
    ids = spark.sparkContext._gateway.new_array(spark._jvm.int, 1)
    ids[0] = 1
    file = iceberg.FileMetadata.deleteFileBuilder(table.spec()).ofEqualityDeletes(ids)
    file = file.withPath(path).withFileSizeInBytes(size).withRecordCount(1).build()
    table.newRowDelta().addDeletes(file).commit()


lake = Twins(spark, "lake.db")
lake.change(f"CREATE TABLE {{t}} USING iceberg {MERGE_ON_READ} AS {numbers(20_000)}")
lake.change("DELETE FROM {t} WHERE id % 7 = 0")
lake.change("UPDATE {t} SET data = 'updated' WHERE id % 11 = 0")
lake.change(MERGE % 9000)
assert lake.native_commits() == 4
for table in (lake.stock, lake.serac):
    delete_by_equality(table, 1)
lake.assert_same()
converted = spark.sql(f"CALL serac.system.convert_equality_deletes('{lake.serac}')").first()
assert converted.removed_equality_delete_files_count == 1
lake.change(
    "CALL lake.system.rewrite_data_files(table => '{t}', options => map('rewrite-all', 'true'))"
)
lake.assert_same()
net = f"SELECT sum(if(_change_type = 'INSERT', 1, -1)) FROM {lake.serac}.changes"
assert spark.sql(net).first()[0] == spark.table(lake.serac).count()
assert spark.sql(f"CALL serac.system.check('{lake.serac}')").first().checksums_match

shuffled = Twins(spark, "lake.shuffled")
shuffled.change(
    "CREATE TABLE {t} USING iceberg PARTITIONED BY (bucket(3, id))"
    f" TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') AS {numbers(20_000)}"
)
shuffled.change("ALTER TABLE {t} WRITE ORDERED BY data")
plan = shuffled.explain(MERGE % 9000)
assert "SeracSplitBatches" in plan and "SeracSort" in plan
shuffled.change(MERGE % 9000)
shuffled.change("DELETE FROM {t} WHERE id % 7 = 0")
shuffled.assert_same()
assert shuffled.native_commits() == 3

vectors = "TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')"
spark.sql(f"CREATE TABLE delta_rows USING delta {vectors} AS {numbers(100)}")
spark.sql("DELETE FROM delta_rows WHERE id >= 10")
delta = Twins(spark, "default")
delta.change(f"CREATE TABLE {{t}} USING delta {vectors} AS {numbers(20_000)}")
delta.change("DELETE FROM {t} WHERE id % 7 = 0")
delta.change(MERGE % 9000)
delta.change("OPTIMIZE {t}")
delta.assert_same()
report = spark.sql("CALL serac.system.report()").where("`table` LIKE '%/serac'")
writes = report.where("operation IN ('collect deleted positions', 'write data files')")
assert [(line.native, line["count"]) for line in writes.sort("operation").collect()] == [
    (True, 2),
    (True, 3),
]
both = spark.sql(f"SELECT id FROM delta_rows JOIN {lake.serac} USING (id)")
assert sorted(row.id for row in both.collect()) == [0, 2, 3, 4, 5, 6, 8, 9]
assert "SeracDeltaScan" in plan_of(both) and "[Serac]" in plan_of(both)

# Python workers read native batches from another thread, and stop early.
assert len(spark.table(lake.serac).rdd.map(lambda row: row.data).take(3)) == 3
print("passed")
