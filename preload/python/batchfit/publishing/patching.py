"""Replaces a client's functions, and keeps their names and signatures, which some callers inspect."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """A call of `owner.name` becomes one of `wrapper`, with the original function as its first argument."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, wrapped)


def skip(owner: Any, name: str, result: object = None) -> None:
    """`owner.name`, if this version of the client has it, does nothing but return `result`."""
    if hasattr(owner, name):
        wrap(owner, name, lambda *args, **kwargs: result)
