"""Finds the line of the user's own code that is running."""

from __future__ import annotations

import os
import sys
import threading
import traceback
from types import FrameType
from typing import NamedTuple

OUR_PACKAGES = ("batchfit", "batchfit_sim")
LIBRARY_FOLDERS = (os.path.dirname(os.__file__), "<frozen ", "<eval_with_key>")
LIBRARY_MARKS = ("-packages/", "/torchinductor_")
FRAMEWORKS = ("torch", "transformers", "lightning", "jax", "cupy")  # which may be installed from a checkout


class Place(NamedTuple):
    """The user's line, or the innermost of all if none is the user's."""

    file: str = ""
    line: int = 0
    function: str = ""
    inside: str = ""  # the library's own line, if the user's line called one


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def is_ours(frame: FrameType) -> bool:
    return package_of(frame) in OUR_PACKAGES


def is_users(frame: FrameType) -> bool:
    path = frame.f_code.co_filename
    is_library = path.startswith(LIBRARY_FOLDERS) or any(mark in path for mark in LIBRARY_MARKS)
    return not (is_library or package_of(frame) in FRAMEWORKS)


def program_frames(innermost: FrameType | None) -> list[FrameType]:
    """From `innermost` outwards, without ours."""
    return [frame for frame, _ in traceback.walk_stack(innermost) if not is_ours(frame)] if innermost else []


def running_frames() -> list[FrameType]:
    """This thread's frames. A library's own thread is taken to work for the main one, whose frames follow."""
    frames = program_frames(sys._getframe())
    if not any(map(is_users, frames)):
        frames += program_frames(sys._current_frames().get(threading.main_thread().ident or 0))
    return frames


def place_of(frames: list[FrameType]) -> Place:
    if not frames:
        return Place()
    innermost = frames[0]
    user = next(filter(is_users, frames), innermost)
    code = innermost.f_code
    inside = f"{os.path.basename(code.co_filename)}:{innermost.f_lineno} in {code.co_name}"
    return Place(
        user.f_code.co_filename, user.f_lineno or 0, user.f_code.co_name, "" if user is innermost else inside
    )


def users_place() -> Place:
    return place_of(running_frames())
