#!/usr/bin/env python3
"""Switches off each rule and threshold of the judge in turn, and names a witness that then fails.

    ablate.py BUILD WITNESS...

BUILD is a copy of a finished build, whose judge this replaces. A witness is a unit test's program, a bats
file or a shell script. Each is run once to see which rules it uses, and then again without each of those, in
the order given. The exit status is 1 if some rule or threshold has no witness.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

# Each threshold, and the value with which it decides nothing.
THRESHOLDS = {
    "NEARLY_FULL": "2",
    "FILLED": "0",
    "BF_ROUNDING": "0",
    "HOST_NOISE_BYTES": "0",
    "BF_APART_SHARE": "1",
    "SINGLES_TO_KNOW_A_PROBE": "1",
}

SWITCH = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static __attribute__((unused)) int is_off(const char *name) {
  static const char *logged[256];
  size_t i = 0;
  while (logged[i] && logged[i] != name) i++;
  FILE *log = !logged[i] && getenv("JUDGE_LOG") ? fopen(getenv("JUDGE_LOG"), "a") : NULL;
  logged[i] = name;
  if (log) fprintf(log, "%s\\n", name), fclose(log);
  return getenv("JUDGE_OFF") && !strcmp(getenv("JUDGE_OFF"), name);
}
"""


def build_with_switches(build: Path) -> None:
    for source in Path("src/judge").glob("*.c"):
        text = source.read_text().replace(
            "if (rules[i].applies)", "if (rules[i].applies && !is_off(rules[i].reason))"
        )
        for name, neutral in THRESHOLDS.items():
            text = re.sub(
                rf"(?<!double )(?<!define )\b{name}\b", f'(is_off("{name}") ? {neutral} : {name})', text
            )
        output = build / "obj" / source.with_suffix(".o")
        command = ["cc", "-O2", "-fPIC", "-D_GNU_SOURCE", "-Iinclude", "-c", "-xc", "-", "-o", str(output)]
        subprocess.run(command, input=SWITCH + text, text=True, check=True)
    subprocess.run(["make", "-s", f"BUILD={build}", "test-programs"], check=True)


def passes(witness: str, build: Path, variables: dict[str, str]) -> bool:
    environment = os.environ | variables | {"BUILD": str(build), "PATH": f"{build}/bin:{os.environ['PATH']}"}
    command = ["bash" if witness.endswith(".sh") else "tests/run", witness]
    return subprocess.run(command, env=environment, capture_output=True, check=False).returncode == 0


def main() -> int:
    build, witnesses = Path(sys.argv[1]).resolve(), sys.argv[2:]
    build_with_switches(build)
    log = build / "used"
    used = {}
    for witness in witnesses:
        log.write_text("")
        if not passes(witness, build, {"JUDGE_LOG": str(log)}):
            sys.exit(f"{witness} fails with every rule on")
        used[witness] = log.read_text().splitlines()
    rules = re.findall(r'(?:BF_[A-Z_]+|left_out),\s+"([^"]+)"', Path("src/judge/judge.c").read_text())
    needless = 0
    for name in [*dict.fromkeys(rules), *THRESHOLDS]:
        users = (witness for witness in witnesses if name in used[witness])
        needs = next((witness for witness in users if not passes(witness, build, {"JUDGE_OFF": name})), None)
        needless += needs is None
        print(f"{Path(needs).name if needs else 'NO WITNESS':34} {name}", flush=True)
    return needless > 0


sys.exit(main())
