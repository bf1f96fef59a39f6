"""Switches Serac on in PySpark: ``serac.configure(SparkSession.builder).getOrCreate()``."""

from __future__ import annotations

from typing import TYPE_CHECKING

from serac._jars import jar_for_installed_spark
from serac._launch import driver

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

__all__ = ["configure"]

_PLUGIN = "io.serac.spark.SeracPlugin"


def configure(builder: SparkSession.Builder) -> SparkSession.Builder:
    """Adds Serac's jar and plugin to those that the session would have, and returns the builder.

    Call it last, since a later setting of ``spark.jars`` or ``spark.plugins`` replaces these.

    Raises:
        RuntimeError: if Serac has no jar for the installed PySpark, or if Spark is running without
            Serac already.
    """
    jar = jar_for_installed_spark()
    from pyspark import SparkContext

    running = SparkContext._active_spark_context
    if running is not None:
        if _PLUGIN in running.getConf().get("spark.plugins", ""):
            return builder
        raise RuntimeError("Spark is running without Serac. Stop it before you call configure")

    jvm = driver()
    jvm.add_jar(jar)
    for key, entry in (("spark.jars", str(jar)), ("spark.plugins", _PLUGIN)):
        # The builder has no public way to read a setting back.
        listed = str(builder._options.get(key) or jvm.setting(key))
        entries = [each.strip() for each in listed.split(",") if each.strip()]
        builder.config(key, ",".join(dict.fromkeys([*entries, entry])))
    return builder
