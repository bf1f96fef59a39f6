"""Finds the jar that fits the installed PySpark."""

from __future__ import annotations

from pathlib import Path


def jar_for_installed_spark() -> Path:
    try:
        import pyspark
    except ImportError as error:
        raise RuntimeError("Serac needs PySpark, which is not installed") from error

    folder = Path(__file__).parent / "jars"
    # A jar is named as in serac-spark-4.1_2.13-0.1.0.jar.
    jars = {jar.name.split("-")[2].split("_")[0]: jar for jar in folder.glob("serac-spark-*.jar")}
    line = ".".join(pyspark.__version__.split(".")[:2])
    if line not in jars:
        raise RuntimeError(
            f"Serac has no jar for PySpark {pyspark.__version__}. "
            f"It supports these releases: {', '.join(sorted(jars))}"
        )
    return jars[line]
