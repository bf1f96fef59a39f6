"""Runs each statement on two tables: one with Serac, and one without."""

import time
from pathlib import Path

MERGE_ON_READ = (
    "TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read',"
    " 'write.update.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read')"
)
MERGE = (
    "MERGE INTO {t} t USING (SELECT id * 3 AS id, 'merged' AS data FROM range(%d)) s"
    " ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
)
# Small row groups keep a file open for most of the task.
SMALL_ROW_GROUPS = (
    "ALTER TABLE {t} SET TBLPROPERTIES ('write.parquet.row-group-size-bytes' = '10000')"
)


def numbers(rows):
    return f"SELECT id, md5(string(id)) AS data FROM range(0, {rows}, 1, 2)"


def plan_of(frame):
    """What ran. It is for after an action on this same frame."""
    return frame._jdf.queryExecution().executedPlan().toString()


class Twins:
    def __init__(self, spark, prefix):
        self.spark = spark
        self.stock = f"{prefix}.stock"
        self.serac = f"{prefix}.serac"

    def on_stock(self, statement, table=None):
        self.spark.conf.set("spark.serac.enabled", "false")
        try:
            return self.spark.sql(statement.format(t=table or self.stock)).collect()
        finally:
            self.spark.conf.set("spark.serac.enabled", "true")

    def change(self, statement):
        self.on_stock(statement)
        self.spark.sql(statement.format(t=self.serac)).collect()

    def assert_same(self):
        digest = "SELECT count(*), sum(hash(id, data)) FROM {t}"
        native = self.spark.sql(digest.format(t=self.serac))
        assert native.collect() == self.on_stock(digest) == self.on_stock(digest, self.serac)
        assert "Serac" in plan_of(native)

    def explain(self, statement):
        return self.spark.sql("EXPLAIN " + statement.format(t=self.serac)).first()[0]

    def assert_no_stray_file(self):
        """Waits a while, since a task that was killed may still be deleting its files."""
        rows = self.on_stock("SELECT file_path FROM {t}.all_files", self.serac)
        listed = {Path(row.file_path.removeprefix("file:")) for row in rows}
        folder = min(listed).parent
        deadline = time.monotonic() + 30
        while stray := set(folder.glob("*.parquet")) - listed:
            assert time.monotonic() < deadline, stray
            time.sleep(0.1)

    def native_commits(self):
        versions = f"SELECT count(summary['serac.version']) FROM {self.serac}.snapshots"
        return self.spark.sql(versions).first()[0]
