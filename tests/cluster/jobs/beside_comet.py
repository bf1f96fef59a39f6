"""Serac owns each scan that it is switched on for, and Comet gets the others."""

from pyspark.sql import SparkSession
from twins import MERGE, MERGE_ON_READ, Twins, numbers, plan_of

spark = SparkSession.builder.getOrCreate()
lake = Twins(spark, "lake.db")
lake.change(f"CREATE TABLE {{t}} USING iceberg {MERGE_ON_READ} AS {numbers(20_000)}")
lake.change("INSERT INTO {t} SELECT id + 20000, data FROM {t}")
lake.change("DELETE FROM {t} WHERE id % 7 = 0")
lake.change(MERGE % 9000)
lake.assert_same()
assert lake.native_commits() == 4

joined = spark.sql(f"SELECT count(*) FROM {lake.serac} a JOIN {lake.serac} b ON a.id = b.id + 1")
assert joined.collect() == lake.on_stock("SELECT count(*) FROM {t} a JOIN {t} b ON a.id = b.id + 1")
assert "SeracToComet" in plan_of(joined), plan_of(joined)

answers = []
for is_seracs in (True, False):
    spark.conf.set("spark.serac.read.enabled", is_seracs)
    query = spark.sql(f"SELECT id % 3 AS part, max(data) FROM {lake.serac} GROUP BY 1 ORDER BY 1")
    answers.append(query.collect())
    assert ("[Serac]" in plan_of(query)) == is_seracs, plan_of(query)
    assert ("CometIcebergNativeScan" in plan_of(query)) != is_seracs, plan_of(query)
assert answers[0] == answers[1]

spark.conf.set("spark.serac.read.enabled", True)
checked = spark.sql(f"CALL serac.system.check('{lake.serac}')").first()
assert checked.checksums_match and checked.native_splits > 0, checked

spark.sql(f"CREATE TABLE d USING delta AS {numbers(1000)}")
query = spark.sql("SELECT sum(id) FROM d")
assert query.collect()[0][0] == sum(range(1000))
assert "SeracDeltaScan" in plan_of(query), plan_of(query)
print("passed")
