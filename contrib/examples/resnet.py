"""Trains a ResNet-50 on random images for three steps."""

import argparse

import torch
from torchvision.models import resnet50

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--bs", type=int, default=8, help="batch size")
args = parser.parse_args()

with torch.device("cuda"):
    model = resnet50()
optimizer = torch.optim.AdamW(model.parameters())

for _ in range(3):
    images = torch.randn(args.bs, 3, 224, 224, device="cuda")
    labels = torch.randint(1000, (args.bs,), device="cuda")
    torch.nn.functional.cross_entropy(model(images), labels).backward()
    optimizer.step()
    optimizer.zero_grad()
