"""The part of the simulated GPU that runs inside PyTorch. preload/python/ starts it, if the runtime is there.

    operators    hooks PyTorch's CUDA kernels, and after each one
    values       computes its result on the CPU, if that is small, or has
    guesses      make one up, if it follows from the weights.
    twins        holds those results, and
    reads        gives them to the program. With `bytecode`, it tells which could steer it, and
    notes        reports those to the harness.
    collectives  carries the values between ranks.
    world        stands for the other ranks, under --world, and
    nccl         for the buffers that they would need.

Every Python program of a trial imports this file, so it imports nothing that takes time.
"""

from __future__ import annotations

import os
import sys

from batchfit import after_importing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

COMPUTES_VALUES = os.environ.get("BF_SIM_VALUES") not in ("off", "0")
STANDS_FOR_RANK = "BF_SIM_WORLD" in os.environ


def hook_torch(torch: ModuleType) -> None:
    # An older PyTorch has no way to call the kernel that a hook replaces.
    if not hasattr(getattr(torch, "library", None), "get_kernel"):
        if STANDS_FOR_RANK:
            sys.exit("batchfit: --world needs PyTorch 2.9 or later; use --simulate=N with torchrun instead")
        return
    from . import operators

    torch.cuda._lazy_call(operators.install)
    if STANDS_FOR_RANK:
        from . import world

        world.install()


def start() -> None:
    if COMPUTES_VALUES or STANDS_FOR_RANK:
        after_importing("torch", hook_torch)
