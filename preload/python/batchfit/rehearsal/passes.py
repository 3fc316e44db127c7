"""Stands between a loader and its sampler, and ends a pass early once it has shown what it does.

A pass begins with its own batches. So one that is never cut, or that the program soon leaves, is unchanged.
"""

from __future__ import annotations

import collections
import itertools
import math
import operator
import os
import time
from collections.abc import Iterator, Sized
from dataclasses import dataclass
from typing import Any

import torch
from torch import distributed
from torch.utils.data.dataloader import _BaseDataLoaderIter as LoaderIterator

from ..observer import loaders
from ..observer.hooks import aside, keep_uncompiled, replaces
from ..observer.progress import counts
from . import batches, coverage, growth, network, samples
from .coverage import Stage, job

FIRST_BATCHES = 4  # show whether memory grows. A pass is considered again after each as many
MOST_READINGS = 64
MOST_KEPT_BATCHES = 20_000  # of those that have run, since the costliest may be among them
MOST_SAMPLES = 20_000_000  # whose batches are listed
LONGEST_ENDING = len(batches.LADDER) + 3
ASSUMED_EPOCHS = 100  # if their number is not known
ASSUMED_BATCHES = 10_000  # in a stream
# Growth that would end below this share of the card is allocated at once, and the pass is cut.
SMALL_GROWTH = 0.01
# Training goes on for this long before any cut, since a step's number may set something off.
LEAST_TRAINING_S = coverage.SETTLE_S / 20

IS_LENGTHENED = os.environ["BF_REHEARSAL"] == "long"


@dataclass
class History:
    """What the earlier passes over a loader have shown."""

    sizes: samples.Sizes | None = None
    later_epoch: list[Any] | None = None  # the batches of each training pass after one that was cut
    kept: torch.Tensor | None = None  # stands for what the batches that were left out would have kept


histories: dict[tuple[object, ...], History] = collections.defaultdict(History)
passes_of_length: collections.Counter[float] = collections.Counter()
training_since_s = math.inf


class Indices(Iterator[Any]):
    """The sampler's side of one pass. It has no reference to the loader's iterator, which owns it."""

    def __init__(self, iterator: Any) -> None:
        self.source: Iterator[Any] = iterator._sampler_iter
        self.sampler, self.dataset = iterator._index_sampler, iterator._dataset
        self.collate, self.is_batched = iterator._collate_fn, iterator._auto_collation
        self.seen = loaders.pass_of(iterator)
        self.length = length_of(self.sampler) if not self.seen.is_stream else math.inf
        self.history = histories[id(self.dataset), self.length, type(getattr(self.sampler, "sampler", None))]
        passes_of_length[self.length] += 1
        self.name = f"batchfit/{self.length}/{passes_of_length[self.length]}"
        self.had_grad, self.steps_before = torch.is_grad_enabled(), counts.optimizer_steps

        self.is_repeat = self.history.later_epoch is not None
        self.given = 0
        self.first_indices: list[Any] = []
        self.costliest: list[Any] = []
        self.readings: collections.deque[growth.Live] = collections.deque(maxlen=MOST_READINGS)
        self.shapes: set[samples.Fields] = set()
        self.batches_to_step = 0  # that were drawn before the optimizer's first step in this pass
        self.grows = self.is_cut = self.has_ended = False
        self.worst_by: int | None = None  # the number of the batch with which the costliest will have come

    @keep_uncompiled
    def __next__(self) -> Any:
        if not self.is_cut:
            self.consider()
        indices = next(self.source)
        self.given += 1
        if self.worst_by is None and self.given <= MOST_KEPT_BATCHES:
            self.first_indices.append(indices)
        return indices

    @aside
    def note_batch(self, batch: object) -> None:
        global training_since_s
        seen = self.seen
        coverage.note_read(self.dataset)
        if seen.trains:
            training_since_s = min(training_since_s, time.monotonic())
        if not self.batches_to_step and counts.optimizer_steps > self.steps_before:
            self.batches_to_step = seen.batches
            self.readings.clear()
        if not self.is_cut and seen.batches > 1:
            self.readings.append(growth.read())
        if len(self.shapes) < 2 and seen.batches < self.length:
            self.shapes.add(shapes_of(batch))
        if seen.trains and not job.is_schedule_read:
            coverage.read_schedule()
        if seen.batches == 2:
            coverage.look_ahead()
        self.report()

    @aside
    def note_end(self) -> None:
        if self.has_ended:
            return
        self.has_ended = True
        if self.seen.trains:
            coverage.note_training_pass()
        elif self.computes() and counts.backwards:
            coverage.note_event("evaluation")
        self.report()

    def computes(self) -> bool:
        """Trainer draws all the batches of an update before it runs any."""
        return self.seen.trains or counts.forwards > self.seen.forwards_before or not self.had_grad

    def awaits_costliest(self) -> bool:
        """A program that takes one batch and keeps to it is not waited for."""
        is_under_way = not self.has_ended and 1 < self.seen.batches <= (self.worst_by or math.inf)
        return is_under_way and self.computes() and not self.is_repeat

    def report(self) -> None:
        if self.seen.trains or (counts.optimizers and not self.computes()):
            job.phase = "training"
        elif self.computes():
            job.phase = "evaluation" if counts.optimizers else "inference"
        stage, missed = coverage.stage_between_passes(), coverage.missing()
        if self.grows and not self.has_ended:
            stage = Stage.WAITING if self.seen.trains else Stage.BUSY
            missed.insert(0, f"the end of a pass in which {job.phase} keeps memory from each batch")
        elif self.awaits_costliest() and stage is not Stage.STEADY:
            stage = Stage.BUSY
            missed.insert(0, "the costliest batch")
        coverage.send(stage, missed if stage not in (Stage.OPEN, Stage.COMPLETE) else [])

    @aside
    def consider(self) -> None:
        later_epoch, remaining = self.history.later_epoch, self.length - self.given
        if not self.given and later_epoch and self.had_grad and not (IS_LENGTHENED and coverage.unreached()):
            if len(later_epoch) < remaining:
                self.end_with(later_epoch)
        elif remaining == min(self.length, LONGEST_ENDING) and self.worst_by is None:
            self.replace_last_batches()
        elif self.given and self.given % FIRST_BATCHES == 0 and remaining > LONGEST_ENDING:
            self.cut_or_go_on()

    def has_shown_itself(self) -> bool:
        if not self.seen.trains:
            return self.computes() and len(self.readings) >= FIRST_BATCHES
        has_stepped = self.batches_to_step or not counts.optimizers
        is_early = time.monotonic() - training_since_s < LEAST_TRAINING_S
        return bool(
            has_stepped and len(self.readings) >= FIRST_BATCHES and not job.coming_events and not is_early
        )

    def may_end_early(self) -> bool:
        """A pass before any training may be making the data for it."""
        sizes = self.sizes()
        job.is_worst_unknown |= not sizes.is_known if sizes.totals else len(self.shapes) > 1
        if job.is_worst_unknown:
            return False
        if self.seen.trains:
            coverage.look_ahead()
            return not (IS_LENGTHENED and coverage.unreached())
        return bool(counts.backwards or job.has_framework)

    def cut_or_go_on(self) -> None:
        ending: list[Any] = []
        kept_bytes = 0.0
        if self.has_shown_itself():
            each_bytes = growth.bytes_for_each_batch(list(self.readings))
            kept_bytes = each_bytes * (
                self.length - self.given if self.length < math.inf else ASSUMED_BATCHES
            )
            self.grows = bool(kept_bytes) and kept_bytes > SMALL_GROWTH * card_bytes()
            if not self.grows and self.may_end_early():
                ending = self.ending()
            elif not self.grows and self.worst_by is None:
                self.bring_costliest_forward()
        count = agree(f"{self.name}/{self.given}", len(ending))
        if not count:
            return
        ending = ending or self.ending()
        ending = (ending[:1] * count + ending)[-count:]
        if self.seen.trains:
            costliest = itertools.cycle(self.costliest)
            later_count = agree(f"{self.name}/later", self.batches_to_step + 2 * len(self.costliest))
            self.history.later_epoch = list(itertools.islice(costliest, later_count))
        self.end_with(ending)
        self.history.kept = None
        if kept_bytes >= growth.LEAST_LARGE_BLOCK and not self.grows:
            # Twice, since the kept tensors are usually joined into one.
            self.history.kept = torch.empty(2 * int(kept_bytes), dtype=torch.uint8, device="cuda")

    def sizes(self) -> samples.Sizes:
        if self.history.sizes is None:
            collate = (lambda sample: self.collate([sample])) if self.is_batched else self.collate
            can_measure = self.is_listable() and all(map(is_index, self.as_batch(self.first_or_next())))
            self.history.sizes = (
                samples.measure(self.dataset, collate) if can_measure else samples.Sizes(False)
            )
        return self.history.sizes

    def is_listable(self) -> bool:
        return (
            self.length < math.inf and isinstance(self.dataset, Sized) and len(self.dataset) <= MOST_SAMPLES
        )

    def first_or_next(self) -> Any:
        return (self.first_indices or self.list_the_rest())[0]

    def as_batch(self, indices: Any) -> list[Any]:
        return list(indices) if self.is_batched else [indices]

    def list_the_rest(self) -> list[Any]:
        rest = list(itertools.islice(self.source, int(self.length) - self.given))
        self.source = iter(rest)
        return rest

    def ending(self) -> list[Any]:
        """The ladder, the costliest batches and the last. The costliest comes twice, so that one of its runs
        has the gradients of an earlier batch beside it, if the job accumulates them."""
        if not self.is_listable():
            self.costliest = self.first_indices[:1]
            return self.costliest
        sizes, rest = self.sizes(), self.list_the_rest()
        everything = [self.as_batch(indices) for indices in self.first_indices + rest]
        chosen = batches.choose(everything, sizes, self.sampler, job.epochs or ASSUMED_EPOCHS)
        ladder, self.costliest = (
            [batch if self.is_batched else batch[0] for batch in part] for part in chosen
        )
        if sizes.totals:
            job.longest_sample = max(job.longest_sample, int(sizes.totals[sizes.longest[0]]))
        return [*ladder, *self.costliest, self.costliest[-1], rest[-1]]

    def change(self, coming: list[Any], worst_by: int) -> None:
        network.close()
        job.was_cut = True
        self.source, self.worst_by = iter(coming), self.given + worst_by

    def end_with(self, ending: list[Any]) -> None:
        self.change(ending, len(ending))
        self.is_cut, self.grows = True, False
        job.was_training_cut |= self.seen.trains

    def bring_costliest_forward(self) -> None:
        """For a pass that keeps its length. They take the place of as many others."""
        self.worst_by = self.given
        if self.sizes().totals:
            early, rest = self.ending()[:-1], self.list_the_rest()
            if len(early) < len(rest):
                self.change(early + rest[len(early) :], len(early))

    def replace_last_batches(self) -> None:
        """A pass that was not cut has had its costliest batch by its end, unless that comes by chance."""
        self.worst_by = int(self.length)
        if self.length > 1 and batches.shuffled_samples(self.sampler) and self.sizes().totals:
            ending = self.ending()[self.given - int(self.length) :]
            self.change(ending, len(ending))


def length_of(sampler: Any) -> float:
    try:
        return len(sampler)
    except (TypeError, NotImplementedError):
        return math.inf


def is_index(index: Any) -> bool:
    return hasattr(index, "__index__") and operator.index(index) >= 0


def shapes_of(batch: object) -> samples.Fields:
    """Texts and names are left out, since they do not go to the device as they are."""
    if isinstance(batch, torch.Tensor):
        return (batch.numel(),)
    return tuple(size for part in loaders.parts_of(batch) for size in shapes_of(part))


def card_bytes() -> int:
    return int(torch.cuda.get_device_properties(torch.cuda.current_device()).total_memory)


def agree(question: str, answer: int) -> int:
    """Ranks that cut differently would wait for each other for ever, so the first answer holds for all. No
    rank waits here, since a pass may be one rank's alone."""
    if not (distributed.is_available() and distributed.is_initialized()):
        return answer
    return int(distributed.distributed_c10d._get_default_store().compare_set(question, "", str(answer)))


@aside
def step_in(iterator: Any) -> None:
    if torch.utils.data.get_worker_info() is None:
        iterator._sampler_iter = Indices(iterator)


def install() -> None:
    next_index, next_batch = LoaderIterator._next_index, LoaderIterator.__next__

    @replaces(LoaderIterator, "_next_index")
    def rehearsed_next_index(self: Any) -> Any:
        if type(self._sampler_iter) is not Indices:
            step_in(self)
        return next_index(self)

    @replaces(LoaderIterator, "__next__")
    def rehearsed_next(self: Any) -> Any:
        try:
            batch = next_batch(self)
        except StopIteration:
            if type(self._sampler_iter) is Indices:
                self._sampler_iter.note_end()
            raise
        if type(self._sampler_iter) is Indices:
            self._sampler_iter.note_batch(batch)
        return batch
