#!/usr/bin/env python3
"""Checks that #include lines point one way: between folders as LAYERS says, and never in a circle."""

import graphlib
import os
import re
import sys
from pathlib import Path

# In each part, a folder may include those in earlier rows, and no other in its own row.
# preload/ and harness/ may also include src/, but never each other. ARCHITECTURE.md has the same table.
LAYERS = {
    "src": ["base", "ledger", "budget", "command", "files", "trial", "judge", "forecast", "search", "map"],
    "preload": ["guest", "cuda vulkan level-zero rocm host sim files python"],
    "harness": ["system", "files", "devices", "options", "runner", "report", "run cap map"],
}
# Other folders may include only these of the forecast's modules: its way in, its input and two results.
FORECAST_INTERFACE = {"forecast", "measurements", "model", "from_cells"}


def module_of(path: str) -> str:
    """x.c and x.h are one module, wherever the header lives."""
    return re.sub(r"^(include/)?batchfit/", "src/", os.path.splitext(os.path.normpath(path))[0])


def row_of(module: str) -> int:
    part, folder = module.split("/")[:2]
    for row, folders in enumerate(LAYERS[part]):
        if folder in folders.split():
            return row
    sys.exit(f"{part}/{folder} is in no layer; add it to tests/layers.py and to ARCHITECTURE.md")


def may_include(user: str, used: str) -> bool:
    user_part, user_folder = user.split("/")[:2]
    used_part, used_folder = used.split("/")[:2]
    if used_folder == "forecast" != user_folder and os.path.basename(used) not in FORECAST_INTERFACE:
        return False
    if user_part != used_part:
        return used_part == "src"
    is_below = row_of(used) < row_of(user)
    if user_folder == "sim" and used_folder == "guest":
        return False  # The simulated GPU knows nothing of the cap.
    return is_below or user_folder == used_folder


def main() -> int:
    faults = []
    graph: dict[str, set[str]] = {}
    for path in sorted(path for top in ["include", *LAYERS] for path in Path(top).rglob("*.[chS]")):
        user = module_of(str(path))
        for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            used = module_of(name if name.startswith("batchfit/") else str(path.parent / name))
            if not may_include(user, used):
                faults.append(f"{path} may not include {name}: it is no interface of a layer below")
            if used != user:
                graph.setdefault(used, set()).add(user)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        faults.append("these modules include one another: " + " -> ".join(error.args[1]))
    for fault in faults:
        print(fault, file=sys.stderr)
    return bool(faults)


sys.exit(main())
