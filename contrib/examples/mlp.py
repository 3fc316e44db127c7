"""Trains a multi-layer perceptron on random data for three steps."""

import argparse

import torch
from torch import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--bs", type=int, default=64, help="batch size")
args = parser.parse_args()

with torch.device("cuda"):
    hidden = [layer for _ in range(6) for layer in (nn.Linear(2048, 2048), nn.GELU())]
    model = nn.Sequential(*hidden, nn.Linear(2048, 10))
optimizer = torch.optim.AdamW(model.parameters())

for _ in range(3):
    inputs = torch.randn(args.bs, 2048, device="cuda")
    labels = torch.randint(10, (args.bs,), device="cuda")
    nn.functional.cross_entropy(model(inputs), labels).backward()
    optimizer.step()
    optimizer.zero_grad()
