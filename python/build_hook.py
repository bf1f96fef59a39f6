"""Puts the jars into the wheel. It builds them first, so that pip can install from a git URL."""

import os
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class JarsHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # Gradle sets this when it builds the wheel itself, and has made the jars already.
        if "SERAC_JARS_ARE_BUILT" not in os.environ:
            subprocess.run(["make", "jars"], cwd=self.root, check=True)
        for jar in Path(self.root, "dist").glob(f"serac-spark-*-{self.metadata.version}.jar"):
            build_data["force_include"][str(jar)] = f"serac/jars/{jar.name}"
