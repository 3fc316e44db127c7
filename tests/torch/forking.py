"""Runs a script's functions, as its arguments name them: SCRIPT 'FUNCTION[-LABEL] [ARGUMENT...]'...

Importing PyTorch takes far longer than any of them, so it is done once, and each runs in a forked child.
FUNCTION[-LABEL].log gets the child's output, then "passed" if it did. FUNCTION[-LABEL].notes gets what the
simulator noted of it, and with OWN_CHANNELS set, FUNCTION[-LABEL].channel gets all its lines for the harness.
"""

import contextlib
import os
import sys
import traceback
from pathlib import Path

import torch
from torch import distributed


@contextlib.contextmanager
def forked_ranks(count=2):
    path = f"store-{os.getpid()}"
    rank = next((rank for rank in range(1, count) if not os.fork()), 0)
    torch.cuda.set_device(rank)
    store = distributed.FileStore(path, count)
    distributed.init_process_group("nccl", store=store, rank=rank, world_size=count, device_id=rank)
    yield rank
    distributed.destroy_process_group()
    if rank:
        sys.stdout.flush()
        os._exit(0)
    assert not any(os.wait()[1] for _ in range(1, count))


def run_in_child(functions, name, *arguments):
    sys.stdout.flush()
    if os.fork():
        os.wait()
        return
    log = os.open(f"{name}.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.environ["BF_SIM_NOTES"] = f"{name}.notes"
    Path(f"{name}.notes").write_text("")
    if "OWN_CHANNELS" in os.environ:
        os.environ["BF_CHANNEL"] = f"{name}.channel"
        Path(f"{name}.channel").write_text("")
    try:
        functions[name.partition("-")[0]](*arguments)
        if progress := sys.modules.get("batchfit.observer.progress"):
            progress.send_last()  # os._exit skips that
        print("passed")
    except (Exception, SystemExit):
        traceback.print_exc()
        os._exit(1)
    sys.stdout.flush()
    os._exit(0)


def run_each(functions):
    for words in sys.argv[1:]:
        run_in_child(functions, *words.split())
