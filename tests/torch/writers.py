"""Saves with each library that training scripts use, over the files of an earlier run, and reads that back.

writers.py NUMBER: the number is what the files hold. Any number that was there must be 1.
"""

import os
import shutil
import sys

import h5py
import numpy
import safetensors.torch
import torch
import torch.distributed.checkpoint as sharded


def saved_numbers():
    state = {"w": torch.zeros(1)}
    sharded.load(state, checkpoint_id="out/sharded")
    with h5py.File("out/log.h5") as log:
        return {
            state["w"].item(),
            float(log["w"][0]),
            torch.load("out/model.pt")["w"].item(),
            safetensors.torch.load_file("out/model.safetensors")["w"].item(),
            float(numpy.load("out/model.npy", mmap_mode="r")[0]),
        }


number = float(sys.argv[1])
weights = {"w": torch.tensor([number])}
if os.path.exists("out"):
    assert saved_numbers() == {1}
    shutil.rmtree("out/sharded")
    os.rename("out", "unfinished")
os.makedirs("unfinished", exist_ok=True)
torch.save(weights, "unfinished/model.pt")
safetensors.torch.save_file(weights, "unfinished/model.safetensors")
numpy.save("unfinished/model.npy", weights["w"].numpy())
sharded.save(weights, checkpoint_id="unfinished/sharded")
with h5py.File("unfinished/log.h5", "a") as log:
    log.require_dataset("w", (1,), "f4")[0] = number
os.rename("unfinished", "out")
assert saved_numbers() == {number}
# Workers pass their batches through /dev/shm, and its descriptors through a socket in /tmp.
assert sum(torch.utils.data.DataLoader(torch.arange(8), batch_size=None, num_workers=2)) == 28
