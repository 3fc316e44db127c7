"""Sends facts to the harness, as JSON lines. include/batchfit/trial/channel.h lists the kinds of line."""

from __future__ import annotations

import contextlib
import json
import os
import traceback

MOST_TEXT = 500  # characters of a message

failed_parts: set[str] = set()


def append(variable: str, line: str) -> None:
    """To the file that the variable names, if any. It is one write, so the lines of processes never mix."""
    if path := os.environ.get(variable):
        with contextlib.suppress(OSError), open(path, "ab", buffering=0) as file:
            file.write(line.encode(errors="replace") + b"\n")


def line_of(kind: str, fields: dict[str, object]) -> str:
    return json.dumps({"kind": kind, "pid": os.getpid(), **fields}, ensure_ascii=False, separators=(",", ":"))


def send(kind: str, **fields: object) -> None:
    """Does nothing if the harness has gone, or there is none."""
    append("BF_CHANNEL", line_of(kind, fields))


def send_failure(part: str, error: BaseException) -> None:
    """Only a part's first failure is sent, since a hook may fail at every step."""
    if part in failed_parts:
        return
    failed_parts.add(part)
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    message = traceback.format_exception_only(type(error), error)[-1].strip()
    place = f"{os.path.basename(frame.f_code.co_filename)}:{line}"
    send("failure", part=part, error=message[:MOST_TEXT], inside=place)
