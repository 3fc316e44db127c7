"""What every hook needs. torch.compile meets a hook in two ways.

It may trace the hook as part of the user's function. Then `is_traced()` is true, and the hook must do nothing
but call what it replaced. Or the hook runs between two graphs, where torch.compile would compile each
function that it calls. `keep_uncompiled` and `aside` prevent that.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch._C._dynamo import eval_frame

from .. import channel

Function = TypeVar("Function", bound=Callable[..., Any])

is_traced: Callable[[], bool] = (
    getattr(torch.compiler, "is_dynamo_compiling", None) or torch._utils.is_compiling
)

# It has a "tracing_context" while the compiler runs modules and backward passes on tensors with no memory.
compiler_state = torch._guards._TLS


def keep_uncompiled(function: Function) -> Function:
    """What the function calls is still compiled."""
    if hasattr(eval_frame, "set_code_exec_strategy"):
        actions = eval_frame._FrameAction
        strategy = eval_frame._FrameExecStrategy(actions.SKIP, actions.DEFAULT)
        eval_frame.set_code_exec_strategy(function.__code__, strategy)
    else:
        eval_frame.skip_code(function.__code__)
    return function


def aside(function: Callable[..., Any]) -> Callable[..., Any]:
    """For our own work. Nothing in it is compiled, and if it fails, that is reported and it returns None."""

    @functools.wraps(function)
    @keep_uncompiled
    def run(*args: Any) -> Any:
        compiler = eval_frame.set_eval_frame(None)
        try:
            return function(*args)
        except Exception as error:
            channel.send_failure(function.__module__, error)
            return None
        finally:
            eval_frame.set_eval_frame(compiler)

    return run


def replaces(owner: type, name: str) -> Callable[[Function], Function]:
    """Puts the decorated function in the place of a method."""

    def replace(function: Function) -> Function:
        functools.update_wrapper(keep_uncompiled(function), getattr(owner, name))
        setattr(owner, name, function)
        return function

    return replace
