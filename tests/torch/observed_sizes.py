"""Varied models, for the observer to measure. forking.py says how to run these.

Each prints its true sizes, as the allocator gives them: what it was asked for to hold the weights, and what
it got back when the gradients and the optimizer's state were dropped.
"""

import copy
import gc
import json

import peft
import torch
import torchvision
import transformers
from forking import run_each
from torch import distributed, nn
from torch.distributed import fsdp


def requested_bytes():
    gc.collect()
    return torch.cuda.memory_stats().get("requested_bytes.all.current", 0)


def language_model(kind, **settings):
    sizes = {"hidden_size": 256, "num_attention_heads": 4, "num_hidden_layers": 2, "vocab_size": 4000}
    config = transformers.AutoConfig.for_model(kind, bos_token_id=1, eos_token_id=2, **sizes, **settings)
    return transformers.AutoModelForCausalLM.from_config(config).cuda()


def llama():
    return language_model("llama", intermediate_size=1024)


def language_loss(model):
    ids = torch.randint(100, 1000, (8, 256)).cuda()
    return model(ids, labels=ids).loss


def dense():
    return nn.Sequential(*(nn.Linear(512, 512) for _ in range(4))).cuda()


def dense_loss(model):
    """Its inputs have the shape of a weight, and stay alive."""
    model.inputs = torch.ones(512, 512, device="cuda")
    return model(model.inputs).mean()


def train(model, loss, make_optimizer=torch.optim.AdamW, validates_first=False):
    weights_bytes = requested_bytes()
    optimizer = make_optimizer([weight for weight in model.parameters() if weight.requires_grad])
    with torch.no_grad():
        for _ in range(3 * validates_first):
            loss(model)
    for _ in range(3):
        optimizer.zero_grad()
        loss(model).backward()
        optimizer.step()
    with_all = requested_bytes()
    optimizer.zero_grad()
    without_gradients = requested_bytes()
    optimizer.state.clear()
    sizes = weights_bytes, with_all - without_gradients, without_gradients - requested_bytes()
    print(json.dumps(dict(zip(("weights_bytes", "gradients_bytes", "optimizer_bytes"), sizes, strict=True))))


def tied():
    train(language_model("gpt2"), language_loss)


def validated():
    train(llama(), language_loss, validates_first=True)


def adafactor():
    train(llama().bfloat16(), language_loss, transformers.optimization.Adafactor)


def lora():
    model = peft.get_peft_model(llama(), peft.LoraConfig(target_modules="all-linear"))
    train(model, language_loss)


def resnet():
    def loss(model):
        return model(torch.randn(8, 3, 64, 64).cuda()).mean()

    train(torchvision.models.resnet18().cuda(), loss, lambda weights: torch.optim.SGD(weights, momentum=0.9))


def recurrent():
    def loss(model):
        return model(torch.randn(20, 8, 256).cuda())[0].mean()

    train(nn.LSTM(256, 512, 2).cuda(), loss, torch.optim.RMSprop)


def averaged():
    model = dense()
    _average = torch.optim.swa_utils.AveragedModel(model)
    train(model, dense_loss)


def shadowed():
    model = dense()
    _average = [weight.detach().clone() for weight in model.parameters()]
    train(model, dense_loss, torch.optim.SGD)


def distilled():
    student = dense()
    teacher = copy.deepcopy(student).half().requires_grad_(False)
    train(student, lambda model: dense_loss(model) + teacher(model.inputs.half()).mean())


def join_ranks():
    torch.cuda.set_device(0)
    distributed.init_process_group("nccl")


def fsdp1():
    join_ranks()
    model = llama()
    policy = fsdp.wrap.ModuleWrapPolicy([type(model.model.layers[0])])
    train(fsdp.FullyShardedDataParallel(model, auto_wrap_policy=policy), language_loss, validates_first=True)


def fsdp2():
    join_ranks()
    model = llama()
    for module in (*model.model.layers, model):
        fsdp.fully_shard(module)
    train(model, language_loss, validates_first=True)


run_each(globals())
