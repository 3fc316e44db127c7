"""Trains a Transformer encoder with Lightning, in mixed precision, until it is stopped."""

import argparse
from collections.abc import Iterator

import lightning
import torch
from torch import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--bs", type=int, default=8, help="batch size")
args = parser.parse_args()

WORDS, WIDTH, LENGTH = 8192, 512, 256


class RandomText(torch.utils.data.IterableDataset):
    def __iter__(self) -> Iterator[torch.Tensor]:
        while True:
            yield torch.randint(WORDS, (LENGTH,))


class Encoder(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        layers = [nn.TransformerEncoderLayer(WIDTH, nhead=8, batch_first=True) for _ in range(4)]
        self.network = nn.Sequential(nn.Embedding(WORDS, WIDTH), *layers, nn.Linear(WIDTH, WORDS))

    def training_step(self, tokens: torch.Tensor) -> torch.Tensor:
        loss = nn.functional.cross_entropy(self.network(tokens).flatten(0, 1), tokens.flatten())
        self.log("loss", loss, prog_bar=True)
        return loss

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters())


trainer = lightning.Trainer(max_epochs=-1, precision="16-mixed", logger=False, enable_checkpointing=False)
trainer.fit(Encoder(), torch.utils.data.DataLoader(RandomText(), batch_size=args.bs))
