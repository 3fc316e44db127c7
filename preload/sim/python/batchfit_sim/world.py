"""Under --world, makes torch.distributed take this process for one rank of many, with no others running.

Every process group gets PyTorch's own stand-in back end, whose collectives return at once.
"""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import torch
from batchfit import after_importing
from torch import distributed
from torch.distributed import distributed_c10d as c10d

from . import nccl, notes


def replace(name: str, function: Callable[..., Any]) -> None:
    """`function` gets the original first."""
    original = getattr(c10d, name)

    @functools.wraps(original)
    def replacement(*args: Any, **kwargs: Any) -> Any:
        return function(original, inspect.signature(original).bind(*args, **kwargs).arguments)

    for module in c10d, distributed:
        if getattr(module, name, None) is original:
            setattr(module, name, replacement)


def rendezvous(original: object, arguments: dict[str, Any]) -> Iterator[tuple[distributed.Store, int, int]]:
    rank, size = arguments.get("rank", -1), arguments.get("world_size", -1)
    rank = int(os.environ["RANK"]) if rank < 0 else rank
    yield distributed.HashStore(), rank, int(os.environ["WORLD_SIZE"]) if size < 0 else size


def new_group(original: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    from torch.testing._internal.distributed.fake_pg import FakeProcessGroup  # which registers "fake"

    options = FakeProcessGroup.Options()
    if hasattr(options, "simulate_uniform_ranks"):  # before PyTorch had this, a sum was of one rank alone
        options.simulate_uniform_ranks = True
    group, store = original(**{**arguments, "backend": c10d.Backend("fake"), "backend_options": options})
    if store is not None:  # the program may ask which back end it has
        c10d._world.pg_map[group] = arguments["backend"], store
        notes.send("process_group")
        if arguments.get("device_id") is not None:  # otherwise PyTorch waits for the first collective
            nccl.make_communicator(group, arguments["device_id"])
    return group, store


def split_group(original: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    group = original(**{**arguments, "pg_options": None})  # they are NCCL's
    if isinstance(group, distributed.ProcessGroup) and group.bound_device_id:
        nccl.make_communicator(group, group.bound_device_id)
    return group


def keep_objects(original: object, arguments: dict[str, Any]) -> None:
    """A broadcast of objects leaves this rank's own."""


def scatter_objects(original: object, arguments: dict[str, Any]) -> None:
    if arguments.get("scatter_object_input_list"):
        rank = distributed.get_rank(arguments.get("group"))
        arguments["scatter_object_output_list"][0] = arguments["scatter_object_input_list"][rank]


def receive_objects(original: object, arguments: dict[str, Any]) -> None:
    notes.gap("recv_object_list under --world")
    raise NotImplementedError("under --world no other rank runs, so there are no objects to receive")


def skip_sharded_checkpoints(saver: ModuleType) -> None:
    """The writer checks that the ranks' shards make up each tensor."""
    vars(saver)["_save_state_dict"] = lambda *args, **kwargs: saver.Metadata({})


def keep_own_optimizer_state(fsdp: ModuleType) -> None:
    """The first FSDP gathers each parameter's state from the ranks that say they have it."""

    def own_state(model: object, optim: torch.optim.Optimizer, *args: Any, **kwargs: Any) -> Any:
        notes.guess("how much of the optimizer's state is gathered", plausible=False)
        return optim.state_dict()

    fsdp.FullyShardedDataParallel._optim_state_dict_impl = staticmethod(own_state)


def install() -> None:
    after_importing("torch.distributed.checkpoint.state_dict_saver", skip_sharded_checkpoints)
    after_importing("torch.distributed.fsdp.fully_sharded_data_parallel", keep_own_optimizer_state)
    replace("rendezvous", rendezvous)
    replace("_new_process_group_helper", new_group)
    replace("split_group", split_group)
    replace("broadcast_object_list", keep_objects)
    replace("scatter_object_list", scatter_objects)
    replace("recv_object_list", receive_objects)
    replace("monitored_barrier", lambda original, arguments: None)
