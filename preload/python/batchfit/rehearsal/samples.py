"""Measures every sample of a data set, to find the longest.

That is done in a forked child, as a loader's workers would read it. So it draws none of the program's random
numbers, opens no file in it, and cannot hang it. The result is kept for the search's later trials.
"""

from __future__ import annotations

import array
import contextlib
import heapq
import os
import pickle
import random
import select
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import torch
from torch.utils.data import Subset, TensorDataset

from . import network

MOST_SECONDS = 10
QUICK_SECONDS = 0.5  # after which a scan that has found all samples alike ends
PROBES = 16  # samples that are also collated, to check that their sizes mean something
LEAST_ALIKE = 64  # samples that show a slow data set to be of one size
MOST_FIELDS = 16

Fields = tuple[int, ...]  # the size of each part of a sample, such as its input and its labels


class Sizes(NamedTuple):
    is_known: bool  # every sample was measured, or all that were are alike
    totals: array.array[float] | None = None  # of each sample, or 0 if not measured. None if all are alike
    longest: tuple[int, ...] = ()  # samples: the largest of all, then the largest in each field


def fields_of(sample: Any) -> Fields:
    if isinstance(sample, (str, bytes)):
        return (len(sample),)
    if isinstance(sample, torch.Tensor):
        return (sample.numel(),)
    if isinstance(sample, (list, tuple, Mapping)):
        parts = list(sample.values()) if isinstance(sample, Mapping) else sample
        if parts and isinstance(parts[0], (int, float)) and isinstance(parts[-1], (int, float)):
            return (len(parts),)
        fields = tuple(size for part in parts for size in fields_of(part))
        return fields if len(fields) <= MOST_FIELDS and not isinstance(sample, list) else (sum(fields),)
    size = getattr(sample, "size", None)
    if isinstance(size, int):  # a NumPy array
        return (size,)
    if isinstance(size, tuple):  # an image
        return (size[0] * size[1],)
    return fields_of(sample.to_dict()) if hasattr(sample, "to_dict") else ()  # a graph


def spread_out(count: int) -> Iterator[int]:
    """Every index once, in an order whose start is spread over the whole data set."""
    stride = max(count // LEAST_ALIKE, 1) | 1
    return (index for start in range(stride) for index in range(start, count, stride))


def scan(measure: Callable[[int], Fields], count: int, deadline_s: float) -> Sizes:
    totals, quick_s = array.array("f", bytes(4 * count)), time.monotonic() + QUICK_SECONDS
    first, are_alike, is_known = measure(0), True, True
    most: dict[int, tuple[int, int]] = {}
    for measured, index in enumerate(spread_out(count)):
        fields = measure(index)
        totals[index] = sum(fields)
        are_alike &= fields == first
        for field, size in enumerate(fields):
            if size > most.get(field, (-1, 0))[0]:
                most[field] = size, index
        now_s = time.monotonic()
        if now_s > deadline_s or (are_alike and now_s > quick_s and measured >= LEAST_ALIKE):
            is_known = are_alike
            break
    if are_alike:
        return Sizes(True)
    return Sizes(is_known, totals, (totals.index(max(totals)), *(index for _, index in most.values())))


def scan_arrow(dataset: Any) -> Sizes | None:
    """A Hugging Face data set gives a row slowly, but its table has the lengths of a whole column."""
    datasets = sys.modules.get("datasets.arrow_dataset")
    if not datasets or type(dataset) is not datasets.Dataset or dataset.format["type"] == "custom":
        return None
    compute, types = sys.modules["pyarrow.compute"], sys.modules["pyarrow.types"]
    columns = []
    for name in dataset.format["columns"]:
        column = dataset.data.column(name)
        is_text = types.is_string(column.type) or types.is_large_string(column.type)
        is_list = types.is_list(column.type) or types.is_large_list(column.type)
        if is_text or (is_list and types.is_primitive(column.type.value_type)):
            lengths = (compute.binary_length if is_text else compute.list_value_length)(column).fill_null(0)
            columns.append(
                (lengths.take(dataset._indices.column(0)) if dataset._indices else lengths).to_numpy()
            )
        elif not types.is_primitive(column.type):
            return None
    if all(column.min() == column.max() for column in columns):
        return Sizes(True)
    total: Any = sum(columns)
    longest = tuple(int(column.argmax()) for column in (total, *columns))
    return Sizes(True, array.array("f", total.astype("float32").tobytes()), longest)


class Measurer:
    def __init__(self, dataset: Any, collate: Callable[[Any], Any]) -> None:
        self.dataset, self.collate, self.count = dataset, collate, len(dataset)
        self.probes = random.Random(0).sample(range(self.count), min(self.count, PROBES))

    def raw(self, index: int) -> Fields:
        return fields_of(self.dataset[index])

    def collated(self, index: int) -> Fields:
        """Some collators cannot take one sample alone."""
        sample = self.dataset[index]
        try:
            return fields_of(self.collate(sample))
        except Exception:
            return fields_of(sample)

    def signature(self, sizes: Sizes) -> list[Fields]:
        """Tells whether stored sizes still hold. The search may be for the length at which texts are cut."""
        return [(self.count,), *map(self.collated, (*self.probes, *sizes.longest))]

    def measure(self) -> Sizes:
        deadline_s = time.monotonic() + MOST_SECONDS
        probed = list(map(self.collated, self.probes))
        if probed != list(map(self.collated, self.probes)):  # cropped or resized at random
            return Sizes(False)
        sizes = scan_arrow(self.dataset) or scan(self.raw, self.count, deadline_s)
        if sizes.totals:  # the text with the most characters may not have the most tokens
            candidates = heapq.nlargest(4 * PROBES, range(self.count), key=sizes.totals.__getitem__)
            longest = max(candidates, key=lambda index: sum(self.collated(index)))
            if sum(self.collated(longest)) >= max(map(sum, probed)):
                return sizes._replace(longest=(longest, *sizes.longest))
        elif len(set(probed)) == 1:
            return sizes
        return scan(self.collated, self.count, deadline_s)  # the samples only name what the collator loads

    def stored_or_measured(self) -> Sizes:
        with open(os.environ["BF_REHEARSAL_SIZES"], "a+b", buffering=0) as store:
            store.seek(0)
            with contextlib.suppress(EOFError, pickle.UnpicklingError):
                while True:
                    signature, sizes = pickle.load(store)
                    if signature[0] == (self.count,) and signature == self.signature(sizes):
                        return Sizes(*sizes)
            sizes = self.measure()
            if sizes.is_known or sizes.totals:
                store.write(pickle.dumps((self.signature(sizes), sizes)))
            return Sizes(*sizes)


def measure_in_child(measurer: Callable[[], Sizes]) -> Sizes:
    reading, writing = os.pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that the process has threads
        child = os.fork()
    if not child:
        try:
            for stream in 1, 2:
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            torch.set_num_threads(1)
            network.loader_reads.value += 1
            with open(writing, "wb") as pipe:
                pickle.dump(measurer(), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as answer:
        waiting = select.poll()
        waiting.register(answer)
        if not waiting.poll(2000 * MOST_SECONDS):
            os.kill(child, signal.SIGKILL)
            result = b""
        else:
            result = answer.read()
    with contextlib.suppress(ChildProcessError):
        os.waitpid(child, 0)
    return Sizes(*pickle.loads(result)) if result else Sizes(False)


def measure(dataset: Any, collate: Callable[[Any], Any]) -> Sizes:
    """`collate` takes one sample. A data set that cannot be measured has sizes that are not known."""
    whole = dataset
    while type(whole) is Subset:
        whole = whole.dataset
    if type(whole) in (TensorDataset, torch.Tensor):  # which may be on the device, out of a child's reach
        return Sizes(True)
    return measure_in_child(lambda: Measurer(dataset, collate).stored_or_measured())
