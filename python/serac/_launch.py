"""The driver's JVM, which has settings and jars from elsewhere than the session's builder."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path
from typing import Any

_ARGUMENTS = "PYSPARK_SUBMIT_ARGS"


class RunningJvm:
    """A JVM that spark-submit, or a session that has stopped since, has started."""

    def __init__(self, jvm: Any) -> None:
        self._jvm = jvm

    def setting(self, key: str) -> str:
        return str(self._jvm.java.lang.System.getProperty(key, ""))

    def add_jar(self, jar: Path) -> None:
        """Once the JVM runs, ``spark.jars`` reaches only the executors."""
        loader = self._jvm.java.lang.Thread.currentThread().getContextClassLoader()
        loader.addURL(self._jvm.java.net.URL(jar.as_uri()))


class FutureJvm:
    """The JVM that PySpark will start with the session."""

    def __init__(self) -> None:
        # Spark takes an option's value after a space or after an equals sign.
        given = re.sub(r"(?<!\S)(--jars|--conf)=", r"\1 ", os.environ.get(_ARGUMENTS, ""))
        self._arguments = shlex.split(given)

    def setting(self, key: str) -> str:
        if key == "spark.jars" and "--jars" in self._arguments:
            return self._arguments[self._arguments.index("--jars") + 1]
        given = [each.split("=", 1)[1] for each in self._arguments if each.startswith(f"{key}=")]
        return given[-1] if given else _default(key)

    def add_jar(self, jar: Path) -> None:
        """Jars in the arguments take the place of the builder's, so the jar joins them there."""
        for index, argument in enumerate(self._arguments):
            is_list = argument.startswith("spark.jars=") or self._arguments[index - 1] == "--jars"
            if is_list and str(jar) not in argument:
                self._arguments[index] = f"{argument},{jar}"
                os.environ[_ARGUMENTS] = shlex.join(self._arguments)


def driver() -> RunningJvm | FutureJvm:
    from pyspark import SparkContext

    if SparkContext._jvm is None and "PYSPARK_GATEWAY_PORT" not in os.environ:
        return FutureJvm()
    SparkContext._ensure_initialized()
    return RunningJvm(SparkContext._jvm)


def _default(key: str) -> str:
    """The value in spark-defaults.conf, which is in the format of Java's properties."""
    from pyspark.find_spark_home import _find_spark_home

    folder = os.environ.get("SPARK_CONF_DIR") or Path(_find_spark_home(), "conf")
    defaults = Path(folder, "spark-defaults.conf")
    text = defaults.read_text(encoding="utf-8") if defaults.exists() else ""
    lines = re.sub(r"\\\n\s*", "", text)
    values = re.findall(rf"(?m)^\s*{re.escape(key)}(?:[ \t]*[=:]|[ \t])(.*)$", lines)
    return str(values[-1]).strip() if values else ""
