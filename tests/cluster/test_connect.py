"""One long-lived driver, with sessions that differ in their snapshots and settings."""

import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pyspark
import pytest
from jobs.twins import MERGE_ON_READ, numbers
from pyspark.sql import SparkSession

ROWS = 200_000


@pytest.fixture
def connect(spark, monkeypatch):
    if pyspark.__version__.startswith("3."):
        pytest.skip("PySpark 3.5 comes without the server")
    # PySpark sets this with its first remote session, and later tests' jobs must not inherit it.
    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    spark.settings |= {
        "spark.master": "local[4]",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
    }
    main = "org.apache.spark.sql.connect.service.SparkConnectServer"
    command = spark.command("spark-submit", "--class", main, "spark-internal")
    with subprocess.Popen(command, cwd=spark.folder, env=spark.environment) as server:
        try:
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert server.poll() is None
                time.sleep(0.2)
            # A session that outlives its server retries for minutes when Python exits.
            with ExitStack() as sessions:
                builder = SparkSession.builder.remote(f"sc://127.0.0.1:{port}")

                def create():
                    session = builder.create()
                    sessions.callback(session.stop)
                    return session

                yield create
        finally:
            server.kill()


def test_concurrent_sessions_of_which_one_is_cancelled(connect):
    writer = connect()
    # Position delete files are what tasks share, and so what could leak between sessions.
    properties = MERGE_ON_READ.replace("'3'", "'2', 'write.delete.granularity' = 'partition'")
    writer.sql(f"CREATE TABLE lake.db.t USING iceberg {properties} AS {numbers(ROWS)}").collect()
    for step in range(3):
        writer.sql(f"DELETE FROM lake.db.t WHERE id % 10 = {step}").collect()
        writer.sql(f"ALTER TABLE lake.db.t CREATE TAG step{step}").collect()

    def read(step):
        session = connect()
        is_native = step != 1
        session.conf.set("spark.serac.enabled", is_native)
        session.conf.set("spark.serac.batchSize", 100 + step)
        query = f"SELECT sum(id) FROM lake.db.t VERSION AS OF 'step{step}'"
        assert ("[Serac]" in session.sql(f"EXPLAIN {query}").first()[0]) == is_native
        return {session.sql(query).first()[0] for _ in range(5)}

    cancelled = connect()
    slow = "SELECT reflect('java.lang.Thread', 'sleep', id % 2 + 50) FROM lake.db.t"
    readers = "SELECT reflect('io.serac.spark.internal.bridge.NativeMemory', 'openReaders')"
    with ThreadPoolExecutor(4) as pool:
        endless = pool.submit(cancelled.sql(slow).collect)
        while writer.sql(readers).first()[0] == "0":
            assert not endless.done(), endless.exception()
        sums = pool.map(read, range(3))
        assert cancelled.interruptAll()
        assert "CANCEL" in str(endless.exception()).upper()
        assert list(sums) == [
            {sum(id for id in range(ROWS) if id % 10 > step)} for step in range(3)
        ]
    assert writer.sql(readers).first()[0] == "0"
