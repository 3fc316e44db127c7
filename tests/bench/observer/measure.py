"""What the observer adds to the CPU time of a training step, on the simulated GPU.

Kernels take no time there, so a step is all host code, and no real GPU could make the share larger. Two forks
of one process, with and without the observer, take turns, so that the machine's load is the same for both.
"""

import multiprocessing
import os
import statistics
import sys
import time

import batchfit

batchfit.watcher.waiting.pop("torch")

import torch  # noqa: E402
import torchvision  # noqa: E402
from batchfit import observer  # noqa: E402
from torch import nn  # noqa: E402
from transformers import GPT2Config, GPT2LMHeadModel  # noqa: E402

MOST_RATIO = 1.02
PAIRS, TURNS, TURN_S = 5, 20, 0.1

JOBS = {
    "MLP of 8 layers": (
        lambda: nn.Sequential(*(layer for _ in range(8) for layer in (nn.Linear(64, 64), nn.GELU()))),
        torch.ones(64),
    ),
    "ResNet-18": (torchvision.models.resnet18, torch.ones(3, 32, 32)),
    "GPT-2 of 4 layers": (
        lambda: GPT2LMHeadModel(GPT2Config(n_layer=4, n_embd=64, n_head=2)),
        torch.ones(32, dtype=torch.long),
    ),
}


def serve(pipe, is_observed, make_model, sample):
    """For each request, trains for a turn, and answers with the CPU time of a step."""
    if is_observed:
        observer.install(torch)
    model = make_model().cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batches = iter(torch.utils.data.DataLoader([sample] * 1000000, 16))
    while pipe.recv():
        steps, start_s = 0, time.process_time()
        while time.process_time() - start_s < TURN_S:
            model(next(batches).cuda())[0].mean().backward()
            optimizer.step()
            optimizer.zero_grad()
            steps += 1
        pipe.send((time.process_time() - start_s) / steps)


def turns(job):
    """Yields the time of a step without the observer, and with it."""
    pipes = []
    for is_observed in False, True:
        ours, theirs = multiprocessing.Pipe()
        multiprocessing.get_context("fork").Process(target=serve, args=(theirs, is_observed, *job)).start()
        pipes.append(ours)
    for turn in range(-3, TURNS):
        times = [pipe.send(True) or pipe.recv() for pipe in pipes]
        if turn >= 0:
            yield times
    for pipe in pipes:
        pipe.send(False)


os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
print(f"{'(simulated)':20} {'step, ms':>9} {'ratio':>7}")
ratios = []
for name, job in JOBS.items():
    times = [pair for _ in range(PAIRS) for pair in turns(job)]
    ratios.append(statistics.median(observed / plain for plain, observed in times))
    print(
        f"{name:20} {statistics.median(plain for plain, _ in times) * 1000:9.2f} {ratios[-1]:7.3f}",
        flush=True,
    )
sys.exit(max(ratios) > MOST_RATIO)
