"""truth.py NUMBER ANSWER...: under bf-cap, runs a job to its end at each answer, and finds its true edge.

It prints one line of JSON. Each run is a forked child, so that only this process pays for the imports.
"""

import importlib
import json
import multiprocessing
import os
import sys

import job
import torch
import torch._dynamo  # (or each child's optimizer would import it)
from traits import Traits

OUT_OF_MEMORY = -1
PRECISION = 0.02  # of the edge
IMPORTS = {"plain": "torch", "trainer": "transformers.trainer", "lightning": "lightning"}


def in_child(function, *arguments):
    """Its result, or OUT_OF_MEMORY."""
    context = multiprocessing.get_context("fork")
    result = context.Value("q", 0)

    def run():
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        try:
            result.value = function(*arguments) or 0
        except torch.OutOfMemoryError:
            result.value = OUT_OF_MEMORY

    child = context.Process(target=run)
    child.start()
    child.join()
    assert child.exitcode == 0
    return result.value


def main():
    number, *answers = map(int, sys.argv[1:])
    framework = Traits.of(number).framework
    importlib.import_module(IMPORTS[framework])
    tuned = in_child(job.tune, number) if framework == "lightning" else None
    fits = {}

    def runs(batch):
        if batch not in fits:
            fits[batch] = in_child(job.train, number, batch) == 0
        return fits[batch]

    outcomes = [batch > 0 and runs(batch) for batch in [*answers, tuned or 0]]
    while True:
        low = max((batch for batch in fits if fits[batch]), default=0)
        high = min((batch for batch in fits if batch > low), default=None)
        if high and high - low <= max(1, low * PRECISION):
            break
        step = int(low * 0.06) + 1  # the edge is usually close above the answer
        runs(min(low + step, (low + high) // 2) if low and high else high // 2 if high else low + step)
    print(json.dumps({"edge": low, "answers": [*answers, tuned], "fit": outcomes}))


main()
