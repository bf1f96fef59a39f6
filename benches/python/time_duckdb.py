"""Prints the median seconds of a query of an Iceberg table in DuckDB, on two threads."""

import argparse
import signal
import statistics
import timeit
from importlib.resources import files

import duckdb

RUNS = 5
# A longer run ends the process, since DuckDB takes minutes and many gigabytes on equality deletes.
MAX_RUN_SECONDS = 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", help="the table's name in the query")
    parser.add_argument("metadata", help="its current metadata.json")
    parser.add_argument("query")
    arguments = parser.parse_args()

    with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 2}) as database:
        for name in ("avro", "iceberg"):
            folder = files(f"duckdb_extension_{name}") / "extensions" / f"v{duckdb.__version__}"
            database.load_extension(str(folder / f"{name}.duckdb_extension"))
        database.table_function("iceberg_scan", [arguments.metadata]).create_view(arguments.table)

        # Like Spark's noop sink, this makes every row and keeps none.
        def run() -> None:
            signal.alarm(MAX_RUN_SECONDS)
            database.execute(f"EXPLAIN ANALYZE {arguments.query}")

        run()
        print(statistics.median(timeit.repeat(run, number=1, repeat=RUNS)))


if __name__ == "__main__":
    main()
