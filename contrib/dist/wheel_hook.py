"""Fills the wheel with what `make install` installs, so that pip lays the same tree over an environment.

`make dist` has such a tree ready, and names it in BF_WHEEL_TREE and the oldest glibc that it loads on in
BF_WHEEL_GLIBC. Otherwise one is built here, for this machine and with its libraries.
"""

from __future__ import annotations

import importlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def build_tree(source: str, scratch: Path) -> Path:
    if not shutil.which("make"):
        sys.exit("batchfit: the build lacks make; install GNU make, or batchfit's wheel")
    headers = Path(importlib.import_module("nvidia").__path__[0], "cu13")
    tree = scratch / "tree"
    settings = {"BUILD": scratch, "DEPS": scratch, "CUDA_HOME": headers, "DESTDIR": "", "PREFIX": tree}
    command = ["make", "--silent", f"--jobs={len(os.sched_getaffinity(0))}", "install"]
    if subprocess.call(command + [f"{name}={value}" for name, value in settings.items()], cwd=source):
        sys.exit("batchfit: the build failed, for the reason above")
    return tree


def files_in(folder: Path, base: Path) -> dict[str, str]:
    return {str(path): str(path.relative_to(base)) for path in folder.rglob("*") if path.is_file()}


class TreeHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        ready, glibc = os.getenv("BF_WHEEL_TREE"), os.getenv("BF_WHEEL_GLIBC")
        tree = Path(ready) if ready else build_tree(self.root, Path(self.scratch.name))
        system = "manylinux_" + glibc.replace(".", "_") if glibc else "linux"
        build_data.update(
            tag=f"py3-none-{system}_{platform.machine()}",
            pure_python=False,
            shared_scripts=files_in(tree / "bin", tree / "bin"),
            shared_data={**files_in(tree / "lib", tree), **files_in(tree / "share", tree)},
        )

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
