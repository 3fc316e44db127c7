"""Runs trials without importing PyTorch for each, which would be nine tenths of their time.

    server.py FOLDER

It runs under the cap, with FOLDER/ledger as its ledger's path, and never touches the GPU itself. For each
line "LEDGER MODEL BATCH" in FOLDER/requests it points that path at the trial's own ledger, trains in a
forked child, and writes the child's exit status to FOLDER/replies.
"""

import multiprocessing
import sys
from pathlib import Path

import models
import torch
import torch._dynamo  # or each child's optimizer would import it
import transformers


def train(name, batch):
    try:
        models.train(name, batch)
    except torch.OutOfMemoryError:
        sys.exit(1)


transformers.logging.set_verbosity_error()
folder = Path(sys.argv[1])
while True:
    ledger, name, batch = (folder / "requests").read_text().split()
    (folder / "ledger").symlink_to(ledger)
    child = multiprocessing.get_context("fork").Process(target=train, args=(name, int(batch)))
    child.start()
    child.join()
    (folder / "ledger").unlink()
    (folder / "replies").write_text(f"{child.exitcode}\n")
