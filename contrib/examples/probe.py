"""Runs a few training steps of a model that has no training script yet, on made-up inputs.

  bf-run -- python probe.py google-bert/bert-base-uncased --bs '<>' --seq 512
  bf-run -- python probe.py torchvision.models:resnet50 --bs '<>' --inference
  bf-run --param SIDE -- python probe.py nets:UNet --input '4,3,{SIDE},{SIDE}'

Without --input, the inputs are worked out from the model's forward method and its first layer.
Only a Hugging Face model's configuration is fetched, not its weights.
"""

import argparse
import importlib
import inspect
import os
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import torch
from torch import nn


class Input(NamedTuple):
    name: str | None  # None for one that is passed by position
    shape: tuple[int, ...]
    dtype: torch.dtype | None = None  # None for the model's own


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def parse_dtype(text: str) -> torch.dtype:
    dtype = getattr(torch, text, None)
    if not isinstance(dtype, torch.dtype):
        raise argparse.ArgumentTypeError(f"{text!r} is not a type; try float32, bfloat16 or int64")
    return dtype


def parse_input(text: str) -> Input:
    name, _, rest = text.rpartition("=")
    axes, _, dtype = rest.partition(":")
    return Input(name or None, tuple(map(positive, axes.split(","))), parse_dtype(dtype) if dtype else None)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("model", help="a Hugging Face name or folder, or module:callable that returns a torch.nn.Module")
    add("--bs", type=positive, default=1, help="batch size (1)")
    add("--seq", type=positive, default=128, help="length of a sequence (128)")
    add("--size", type=positive, help="side of an image (the model's own, or 224)")
    add(
        "--input",
        type=parse_input,
        action="append",
        metavar="[NAME=]N,N,...[:TYPE]",
        help="one input's whole shape, in place of the three above; may be repeated",
    )
    add("--dtype", type=parse_dtype, default=torch.float32, help="of the weights (float32)")
    add("--autocast", type=parse_dtype, metavar="DTYPE", help="compute in mixed precision")
    add("--steps", type=positive, default=3, help="(3; the second often peaks higher than the first)")
    add("--inference", action="store_true", help="forward only, with no gradients")
    return parser.parse_args()


def build_from_callable(name: str) -> nn.Module:
    module, _, attribute = name.partition(":")
    sys.path.insert(0, os.getcwd())
    try:
        make = getattr(importlib.import_module(module), attribute)
    except (ModuleNotFoundError, AttributeError) as error:
        sys.exit(f"probe.py: cannot find {name}: {error}")
    model = make()
    if not isinstance(model, nn.Module):
        sys.exit(f"probe.py: {name} returned a {type(model).__name__}; it must return a torch.nn.Module")
    return model


def build_from_hub(name: str) -> nn.Module:
    import transformers

    try:
        config = transformers.AutoConfig.from_pretrained(name)
    except (OSError, ValueError) as error:
        sys.exit(f"probe.py: cannot read the configuration of {name}: {error}")
    # The class that it was published as has the head, whose logits are often the largest tensor of all.
    published = getattr(transformers, (config.architectures or [""])[0], None)
    with torch.device("cuda"):
        return published(config) if published else transformers.AutoModel.from_config(config)


def inputs_by_name(model: nn.Module, args: argparse.Namespace) -> list[Input]:
    """Those that go by Hugging Face's conventional names."""
    config = getattr(model, "config", None)
    vision = getattr(config, "vision_config", config)
    side = args.size or getattr(vision, "image_size", 224)
    sides = (side, side) if isinstance(side, int) else side
    frames = 2 * getattr(config, "max_source_positions", args.seq)
    tokens, kind = (args.bs, args.seq), type(model).__name__

    known = [
        Input("input_ids", tokens, torch.int64),
        Input("decoder_input_ids", tokens, torch.int64),
        Input("input_values", tokens),
        Input("input_features", (args.bs, getattr(config, "num_mel_bins", 80), frames)),
    ]
    # A model that generates text needs image tokens in its text to place a picture, so it is given none.
    if not hasattr(model, "generate") or getattr(model, "main_input_name", "") == "pixel_values":
        known.append(Input("pixel_values", (args.bs, getattr(vision, "num_channels", 3), *sides)))
    if not args.inference and re.search("LM|ConditionalGeneration|TokenClassification", kind):
        known.append(Input("labels", tokens, torch.int64))
    parameters = inspect.signature(model.forward).parameters
    return [each for each in known if each.name in parameters]


def input_by_first_layer(model: nn.Module, args: argparse.Namespace) -> list[Input]:
    for layer in model.modules():
        if isinstance(layer, nn.Embedding):
            return [Input(None, (args.bs, args.seq), torch.int64)]
        if isinstance(layer, nn.Linear):
            return [Input(None, (args.bs, layer.in_features))]
        if isinstance(layer, nn.Conv1d):
            return [Input(None, (args.bs, layer.in_channels, args.seq))]
        if isinstance(layer, nn.Conv2d | nn.Conv3d):
            return [Input(None, (args.bs, layer.in_channels, *[args.size or 224] * len(layer.kernel_size)))]
        if isinstance(layer, nn.RNNBase | nn.MultiheadAttention):
            axes = (args.bs, args.seq) if layer.batch_first else (args.seq, args.bs)
            return [
                Input(None, (*axes, layer.input_size if isinstance(layer, nn.RNNBase) else layer.embed_dim))
            ]
    sys.exit("probe.py: cannot work out this model's inputs; give their shapes with --input")


def tensors_in(output: Any) -> Iterator[torch.Tensor]:
    if isinstance(output, torch.Tensor):
        yield output
    elif isinstance(output, Mapping | list | tuple):
        for part in output.values() if isinstance(output, Mapping) else output:
            yield from tensors_in(part)


def forward(model: nn.Module, inputs: list[Input], args: argparse.Namespace) -> Any:
    made = [
        (name, torch.ones(shape, dtype=dtype or args.dtype, device="cuda")) for name, shape, dtype in inputs
    ]
    with torch.autocast("cuda", args.autocast, enabled=bool(args.autocast)):
        return model(*[x for name, x in made if not name], **{name: x for name, x in made if name})


def loss_of(output: Any) -> torch.Tensor:
    """From the first output that has a gradient, which for a Hugging Face model given labels is its loss."""
    for tensor in tensors_in(output):
        if tensor.requires_grad:
            return tensor.mean()
    sys.exit("probe.py: no output of this model has a gradient; use --inference")


def main() -> None:
    args = parse_arguments()
    build = build_from_callable if re.fullmatch(r"[\w.]+:\w+", args.model) else build_from_hub
    torch.set_default_dtype(args.dtype)  # so that the weights are never held in a wider type
    model = build(args.model).to("cuda", args.dtype).train(not args.inference)
    torch.set_default_dtype(torch.float32)
    inputs = args.input or inputs_by_name(model, args) or input_by_first_layer(model, args)
    for name, shape, dtype in inputs:
        print(f"{name or 'input'}: {list(shape)} {dtype or args.dtype}")

    optimizer = None if args.inference else torch.optim.AdamW(model.parameters())
    for _ in range(args.steps):
        if optimizer:
            loss_of(forward(model, inputs, args)).backward()
            optimizer.step()
            optimizer.zero_grad()
        else:
            with torch.inference_mode():
                forward(model, inputs, args)
    torch.cuda.synchronize()
    print(f"peak: {torch.cuda.max_memory_allocated() >> 20} MiB in tensors")


if __name__ == "__main__":
    main()
