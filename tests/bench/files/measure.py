"""What a private view of the files adds to reading. Fails if a target is missed.

Each program runs under `bf-cap --simulate`, in turn with and without --allow-overwrite, and prints its own
processor time. It first writes a file beside what it reads, so the view has changes to look past.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

CAP = [f"{os.environ['BUILD']}/bin/bf-cap", "--quiet", "--simulate"]
ROUNDS = 9
FOLDERS, FILES_IN_EACH = 1000, 100

TIMED = """
import random, time
open("train.log", "w").close()
paths = [{top!r} + f"/{{folder}}/{{file}}.jpg" for folder in range({folders}) for file in range({files})]
random.Random(1).shuffle(paths)
start = time.process_time()
{work}
print(time.process_time() - start)
"""
READ = "for path in paths:\n    with open(path, 'rb') as file: file.read()"


def is_within(label, most_added, work, top=""):
    program = TIMED.format(top=top, folders=FOLDERS, files=FILES_IN_EACH, work=work)
    real, private = [], []
    for _ in range(ROUNDS):
        for times, options in (real, ["--allow-overwrite"]), (private, []):
            times.append(
                float(subprocess.check_output([*CAP, *options, "--", sys.executable, "-c", program]))
            )
    added = min(private) / min(real) - 1
    print(f"  {label:<44}{min(real):5.2f} s, {added:+.1%} in a view (target: {most_added:.0%})", flush=True)
    return added <= most_added


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as project:
        os.chdir(project)
        for folder in range(FOLDERS):
            os.makedirs(f"data/{folder}")
            for file in range(FILES_IN_EACH):
                Path(f"data/{folder}/{file}.jpg").write_bytes(bytes(2000))
        os.symlink(f"{project}/data", "linked")
        print(f"Processor time, the best of {ROUNDS}")
        met = [
            is_within("import torch", 0.03, "import torch"),
            is_within("100,000 small files, by absolute paths", 0.05, READ, f"{project}/data"),
            is_within("the same, by relative paths through a link", 0.05, READ, "linked"),
        ]
    return 0 if all(met) else 1


sys.exit(main())
