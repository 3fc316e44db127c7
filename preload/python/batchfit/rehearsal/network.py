"""Tells connections.c, which refuses new connections, when the trial is first cut and when a loader reads."""

from __future__ import annotations

import ctypes
import functools
import os
from typing import Any

from torch.utils.data._utils import fetch

from ..observer.hooks import replaces

loader_reads = ctypes.c_int.in_dll(ctypes.CDLL(None), "batchfit_loader_reads")


@functools.cache
def close() -> None:
    """For every process of the trial. If this fails, nothing may be cut."""
    os.truncate(os.environ["BF_REHEARSAL_CUT"], 1)


def allow_reads(fetcher: Any) -> None:
    read = fetcher.fetch

    @replaces(fetcher, "fetch")
    def allowed_read(self: object, indices: object) -> Any:
        loader_reads.value += 1
        try:
            return read(self, indices)
        finally:
            loader_reads.value -= 1


def install() -> None:
    allow_reads(fetch._MapDatasetFetcher)
    allow_reads(fetch._IterableDatasetFetcher)
