"""Trains a small GPT-2 with Hugging Face's Trainer, for a billion steps."""

import argparse
from collections.abc import Iterator

import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--bs", type=int, default=4, help="batch size")
args = parser.parse_args()

config = GPT2Config(n_layer=4, n_embd=256, n_head=4, n_positions=128)


class RandomText(torch.utils.data.IterableDataset):
    def __iter__(self) -> Iterator[dict[str, torch.Tensor]]:
        while True:
            tokens = torch.randint(config.vocab_size, (config.n_positions,))
            yield {"input_ids": tokens, "labels": tokens}


settings = TrainingArguments(
    per_device_train_batch_size=args.bs, max_steps=10**9, save_strategy="no", report_to="none"
)
Trainer(GPT2LMHeadModel(config), settings, train_dataset=RandomText()).train()
