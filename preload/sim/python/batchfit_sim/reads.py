"""The operators through which a value leaves the device: as a number, as a copy, or as a shape.

Each function takes what the simulated GPU gave, which was made of zeros, and corrects it. Each notes the
place if the value was not the true one, and could change a shape or a branch.
"""

from __future__ import annotations

import sys

import torch
from batchfit.frames import is_users, program_frames
from torch import Tensor

from . import bytecode, notes, twins, values
from .twins import Origin


def note_float() -> None:
    frames = program_frames(sys._getframe())
    if frames and is_users(frames[0]):
        use = bytecode.use_of(frames[0].f_code, frames[0].f_lasti)
        if use:
            notes.guess("a shape" if use == "rounded" else "a branch", plausible=use.startswith("<"))


def note(tensor: Tensor) -> None:
    twin = twins.find(tensor)
    is_flag = tensor.dtype == torch.bool and tensor.numel() == 1
    if twin and twin.origin <= (Origin.TRUE if is_flag else Origin.SCORE):
        return
    if tensor.is_floating_point() and tensor.numel() == 1:
        note_float()
    elif is_flag:  # a threshold that is met usually ends a loop
        is_met = twin and twin.origin == Origin.THRESHOLD and twins.view(tensor, twin).item()
        notes.guess("a branch", plausible=bool(twin and not is_met))
    elif tensor.dtype in twins.STEERING_TYPES or twin:
        notes.guess("a shape or a branch", plausible=bool(twin))


def number(tensor: Tensor, simulated: complex, is_programs: bool) -> complex:
    if is_programs:
        note(tensor)
    if not twins.find(tensor) and not (is_programs and tensor.is_floating_point()):
        return simulated
    read: complex = values.known_or_stand_in(tensor).item()
    return read


def copy_to_host(target: Tensor, source: Tensor) -> None:
    if not source.numel():
        return
    note(source)
    if twins.find(source) or (source.is_floating_point() and source.numel() <= twins.MOST_FLOATS):
        target.copy_(values.known_or_stand_in(source))


def nonzero(mask: Tensor, indices: Tensor) -> None:
    """A mask that is unknown, or that an unknown number's threshold left empty, selects every element."""
    twin = twins.find(mask)
    if not mask.numel():
        return
    if not twin or twin.origin != Origin.TRUE:
        notes.guess("which elements are selected", plausible=True)
    if not twin or (twin.origin == Origin.THRESHOLD and twin.element is not None):
        if not mask.is_floating_point():
            twins.attach(
                mask, twins.Twin(Origin.THRESHOLD, None, torch.ones((), dtype=mask.dtype, device="cpu"))
            )
        twin = twins.find(mask)
    selected = values.known_or_stand_in(mask)
    is_uniform = not twin or twin.element is not None
    count = mask.numel() * bool(values.one_element(mask)) if is_uniform else int(selected.count_nonzero())
    indices.resize_(count, mask.dim())
    if 0 < indices.numel() <= twins.MOST_INDICES:
        twins.store(indices, selected.nonzero(), twin.origin if twin else Origin.THRESHOLD)


def equal(one: Tensor, other: Tensor) -> bool:
    found = [twins.find(tensor) for tensor in (one, other) if tensor.numel()]
    if one.shape != other.shape or one is other:
        return one is other
    if not all(twin and twin.origin == Origin.TRUE for twin in found):
        notes.guess("a branch", plausible=True)
    return all(found) and bool(torch.equal(values.known(one), values.known(other)))


def coalesce(sparse: Tensor) -> Tensor:
    """Where the indices are unknown, no two are taken to be the same."""
    indices, entries = sparse._indices(), sparse._values()
    note_shape(indices)
    # The kernel keeps room for every entry.
    kept, sums = indices.new_empty(indices.shape), entries.new_empty(entries.shape)
    if twin := twins.find(indices):
        marks = torch.ones(sparse._nnz(), device="cpu")
        on_cpu = torch.sparse_coo_tensor(
            twins.view(indices, twin), marks, sparse.shape[: len(indices)], check_invariants=False
        )
        distinct = on_cpu.coalesce()._indices()
        kept, sums = kept[:, : distinct.shape[1]], sums[: distinct.shape[1]]
        twins.store(kept, distinct, twin.origin)
    return torch.sparse_coo_tensor(kept, sums, sparse.shape, is_coalesced=True, check_invariants=False)


def note_shape(source: Tensor) -> None:
    """For the other operators whose result's shape follows from the values of `source`."""
    twin = twins.find(source)
    if source.is_cuda and source.numel() and not (twin and twin.origin == Origin.TRUE):
        notes.guess("a shape", plausible=bool(twin))
