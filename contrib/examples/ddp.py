"""Trains a Transformer encoder for three steps, data-parallel: torchrun --nproc-per-node 2 ddp.py

Each rank has longer sequences than the one before, as when data are sorted by length.
"""

import argparse
import os

import torch
from torch import distributed, nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--bs", type=int, default=8, help="batch size of each rank")
parser.add_argument("--seq", type=int, default=128, help="length of rank 0's sequences")
args = parser.parse_args()

device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
torch.cuda.set_device(device)
distributed.init_process_group("nccl", device_id=device)
length = args.seq * (1 + distributed.get_rank())

with device:
    layers = [nn.TransformerEncoderLayer(512, nhead=8, batch_first=True) for _ in range(4)]
model = nn.parallel.DistributedDataParallel(nn.Sequential(*layers))
optimizer = torch.optim.AdamW(model.parameters())

for _ in range(3):
    model(torch.randn(args.bs, length, 512, device=device)).square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()

distributed.destroy_process_group()
