"""Sends the simulator's lines to the harness, as preload/sim/gap.c does for the stand-in libraries."""

from __future__ import annotations

import sys

from batchfit import channel, frames

# What these read steers nothing: they print a tensor, check a distribution's arguments, or drop empty ranks.
HARMLESS_READERS = ("torch._tensor_str", "torch.distributions.distribution", "torch.nn.modules._functions")

sent: set[tuple[object, ...]] = set()
reads_are_hooked = False


def send(kind: str, **fields: object) -> None:
    """Each different line is sent once."""
    if (kind, *fields.values()) not in sent:
        sent.add((kind, *fields.values()))
        channel.send(kind, **fields)
        channel.append("BF_SIM_NOTES", channel.line_of(kind, fields))


def gap(name: str) -> None:
    channel.send("gap", name=name)
    channel.append("BF_SIM_GAPS", name)


def guess(decides: str, *, plausible: bool) -> None:
    """Names the user's line that is running."""
    running = frames.running_frames()
    if running and not any(frame.f_globals.get("__name__") in HARMLESS_READERS for frame in running[:2]):
        send("guess", plausible=plausible, decides=decides, **frames.place_of(running)._asdict())


def after_uncomputed_read(was_in_main_thread: bool) -> bool:
    """driver/readback.c calls this when a copy to the host got zeros. Returns whether to go on calling it."""
    caller = sys._getframe().f_back
    is_in_hook = not was_in_main_thread or not caller or frames.is_ours(caller)
    if not (reads_are_hooked and is_in_hook):
        guess("a shape or a branch", plausible=False)
    return reads_are_hooked
