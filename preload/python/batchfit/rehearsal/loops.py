"""Reads, from the source of the loops that are running, whether a training pass is one of several epochs."""

from __future__ import annotations

import ast
import inspect
import linecache
import sys
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import NamedTuple

from .. import frames

# Evaluating these changes nothing.
PLAIN_NODES = (ast.Name, ast.Attribute, ast.Constant, ast.Subscript, ast.BinOp, ast.operator, ast.Load)
WRAPPERS = ("torch", "accelerate", "tqdm", "runpy", "threading", "multiprocessing", "click")


class Loop(NamedTuple):
    code: CodeType
    lines: range
    turns: float | None  # infinite if it has no end, and None if we cannot tell


def turns_of(loop: ast.For, frame: FrameType) -> float | None:
    for call in (node for node in ast.walk(loop.iter) if isinstance(node, ast.Call)):
        name = getattr(call.func, "attr", getattr(call.func, "id", None))
        is_plain = all(isinstance(node, PLAIN_NODES) for argument in call.args for node in ast.walk(argument))
        if name == "count":
            return float("inf")
        if name in ("range", "trange") and is_plain:
            bounds = (eval(ast.unparse(argument), frame.f_globals, frame.f_locals) for argument in call.args)
            return len(range(*bounds))
    return None


def for_loops(frame: FrameType) -> Iterator[Loop]:
    """Those that the frame is inside, the innermost first."""
    code, line = frame.f_code, frame.f_lineno or 0
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    except SyntaxError:
        return
    for node in reversed(list(ast.walk(tree))):
        if isinstance(node, ast.For) and code.co_firstlineno <= node.lineno <= line <= (node.end_lineno or 0):
            yield Loop(code, range(node.lineno, (node.end_lineno or 0) + 1), turns_of(node, frame))


def epoch_loop() -> Loop | None:
    """Call it while a batch is being drawn. The innermost `for` is then that of the steps, and the next is
    that of the epochs. A generator's loops are left out, since they only feed another loop."""
    running = [
        loop
        for frame in frames.program_frames(sys._getframe())
        if frames.package_of(frame) not in WRAPPERS and not frame.f_code.co_flags & inspect.CO_GENERATOR
        for loop in for_loops(frame)
    ]
    return running[1] if len(running) > 1 else None
