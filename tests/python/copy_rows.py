"""Reads a table without Spark, and copies what it read to Parquet for a test to compare.

The rows that match the first condition go to 0.parquet, those of the second to 1.parquet, and on.
"""

import argparse
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import deltalake
import duckdb
import pyarrow
import pyarrow.parquet
from pyiceberg.table import StaticTable


def read_with_pyiceberg(metadata: str, conditions: list[str]) -> Iterator[pyarrow.Table]:
    table = StaticTable.from_metadata(metadata)
    for condition in conditions:
        yield table.scan(row_filter=condition).to_arrow()


def read_with_duckdb(metadata: str, conditions: list[str]) -> Iterator[pyarrow.Table]:
    # The extensions come from their wheels, so that DuckDB downloads nothing.
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        for name in ("avro", "iceberg"):
            folder = files(f"duckdb_extension_{name}") / "extensions" / f"v{duckdb.__version__}"
            database.load_extension(str(folder / f"{name}.duckdb_extension"))
        for condition in conditions:
            query = f"SELECT * FROM iceberg_scan(?) WHERE {condition}"
            yield database.execute(query, [metadata]).to_arrow_table()


def read_with_deltalake(folder: str, conditions: list[str]) -> Iterator[pyarrow.Table]:
    # Only its query engine applies deletion vectors.
    engine = deltalake.QueryBuilder().register("t", deltalake.DeltaTable(folder))
    for condition in conditions:
        yield pyarrow.table(engine.execute(f"SELECT * FROM t WHERE {condition}").read_all())


READERS = {
    "pyiceberg": read_with_pyiceberg,
    "duckdb": read_with_duckdb,
    "deltalake": read_with_deltalake,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=READERS)
    parser.add_argument("table", help="Iceberg's current metadata.json, or Delta's folder")
    parser.add_argument("folder", type=Path, help="where to write the copies")
    parser.add_argument("conditions", nargs="+", help="filters in SQL")
    arguments = parser.parse_args()

    arguments.folder.mkdir(parents=True)
    results = READERS[arguments.reader](arguments.table, arguments.conditions)
    for number, rows in enumerate(results):
        pyarrow.parquet.write_table(rows, arguments.folder / f"{number}.parquet")


if __name__ == "__main__":
    main()
