"""Takes a PyTorch job through all its phases in a few steps, by cutting each pass over a DataLoader short.

passes     decides when to cut a pass, by what the observer has seen and by
growth     which tells whether the pass keeps memory from each batch. The pass then ends with what
batches    chooses: the costliest batch, and others that fragment memory as a long run does.
samples    measures the data set for that, once for a search.
coverage   tells the harness what has been rehearsed, and what is still to come. It learns the schedule from
loops      which reads the program's own loops, or from
trainer    and
lightning  which also bring those frameworks' evaluations and checkpoints forward.
network    keeps what a cut trial computed on this machine.

include/batchfit/trial/rehearsal.h has the variables by which the harness asks for it.
"""

from __future__ import annotations

import sys
from types import ModuleType

from .. import install_after


def install(torch: ModuleType) -> None:
    if "batchfit.observer.loaders" not in sys.modules:  # this PyTorch is too old
        return
    from . import coverage, network, passes

    for part in network, coverage, passes:
        part.install()
    install_after("transformers.trainer_callback", "batchfit.rehearsal.trainer")
    for package in "lightning.pytorch", "pytorch_lightning":
        install_after(f"{package}.trainer.trainer", "batchfit.rehearsal.lightning")
