"""Puts the jars into the wheel. It builds them first, so that pip can install from a git URL."""

import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class JarsHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        subprocess.run(["make", "jars"], cwd=self.root, check=True)
        for jar in Path(self.root, "dist").glob(f"serac-spark-*-{self.metadata.version}.jar"):
            build_data["force_include"][str(jar)] = f"serac/jars/{jar.name}"
