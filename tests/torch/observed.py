"""Programs for the observer to watch, in plain PyTorch 2.1 or later. forking.py says how to run these."""

import contextlib
import hashlib
import io
import pickle
import random
import threading
import warnings

import torch
import torch._dynamo
from forking import run_each
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, IterableDataset


class Net(nn.Module):
    def __init__(self, width=8):
        super().__init__()
        self.first, self.last = nn.Linear(width, width), nn.Sequential(nn.GELU(), nn.Linear(width, 1))

    def forward(self, rows):
        return self.last(self.first(rows))


class Stream(IterableDataset):
    def __iter__(self):
        return iter(torch.ones(23, 8))


class SignDescent(torch.optim.Optimizer):
    def __init__(self, weights):
        super().__init__(weights, {})

    def step(self):
        for weight in self.param_groups[0]["params"]:
            weight.data -= weight.grad.sign()


def epochs(device, workers):
    """Two epochs of 23 samples in fives, each followed by 7 samples in fours."""
    model, loss, transform = Net().to(device), nn.MSELoss(), nn.Sequential(nn.Identity())
    optimizer, _unused = SignDescent(model.parameters()), torch.optim.SGD(model.parameters(), 0.1)
    options = {"num_workers": int(workers), "persistent_workers": workers != "0"}
    options["collate_fn"] = lambda samples: transform(torch.cat(samples))[None]  # packed into one row
    training, validation = DataLoader(torch.ones(23, 8), 5, **options), DataLoader(torch.ones(7, 8), 4)
    for _ in range(2):
        for rows in training:
            output = model(rows.view(-1, 8).to(device))
            loss(output, torch.zeros_like(output)).backward()
            optimizer.step()
        with torch.no_grad():
            for rows in validation:
                model(rows.to(device))


def stream():
    for _ in DataLoader(Stream(), 5):
        pass


def unbatched():
    for _ in DataLoader([{"name": "a", "rows": torch.ones(size, 2)} for size in (3, 9, 4)], None):
        pass


def random_loaders():
    """Prints the batches and samples that it took from loaders of every shape, some left unfinished."""
    chance, sizes = random.Random(0), []
    for _ in range(60):
        loaders = [
            DataLoader(
                range(chance.randint(1, 40)), chance.randint(1, 9), True, drop_last=chance.random() < 0.3
            )
            for _ in range(chance.randint(1, 3))
        ]
        for iterator in chance.choices([iter(loader) for loader in loaders], k=chance.randint(1, 30)):
            sizes += [len(batch) for batch in [next(iterator, None)] if batch is not None]
    print(f".batches == {len(sizes)} and .samples == {sum(sizes)} and .largest_batch == {max(sizes)}")


def checkpointed():
    class Checkpointed(Net):
        def forward(self, rows):
            return checkpoint(self.last, self.first(rows), use_reentrant=True)

    model = Checkpointed().cuda()
    model(torch.ones(2, 8).cuda()).sum().backward()
    torch.autograd.grad(Net()(torch.ones(8)).sum() * model.first.bias.sum().cpu(), model.first.bias)


class Greedy(Net):
    def forward(self, rows):
        return rows.new_empty(1 << 40)  # swallowed


def swallowed():
    for _ in range(20):
        with contextlib.suppress(RuntimeError):
            Greedy()(torch.ones(1).cuda())


def in_backward():
    weights = torch.ones(3, device="cuda", requires_grad=True)
    loss = weights[0].expand(1 << 40)[:1].sum()
    with contextlib.suppress(torch.cuda.OutOfMemoryError):
        loss.backward()  # in_backward


def retried():
    """The allocator is refused, empties its cache, and is then given the block."""
    total = torch.cuda.mem_get_info()[0]
    for share in 0.6, 0.7:
        torch.empty(int(total * share), dtype=torch.uint8, device="cuda")
    assert torch.cuda.memory_stats()["num_alloc_retries"] == 1


def broken():
    from batchfit.observer import sizes

    sizes.measure = None
    epochs("cuda", "0")


def saved():
    """Nothing of the observer's goes into a checkpoint."""
    model = Net().cuda()
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.ones(8).cuda()).backward()
    optimizer.step()
    file = io.BytesIO()
    torch.save((model, optimizer, optimizer.state_dict()), file)
    assert b"batchfit" not in file.getvalue()
    assert pickle.loads(pickle.dumps(torch.cuda.OutOfMemoryError("text"))).args == ("text",)


def beside_a_thread():
    """A thread that builds tuples is not disturbed while the observer looks through all objects."""
    from batchfit.observer import sizes

    done, errors = threading.Event(), []
    threading.excepthook = errors.append
    builder = threading.Thread(
        target=lambda: [tuple(n for n in range(99)) and 0 for _ in iter(done.is_set, True)]
    )
    builder.start()
    for _ in range(10):
        sizes.measure()
    done.set()
    builder.join()
    assert not errors


def say_digest(name, value):
    print("same", name, hashlib.sha256(repr(value).encode()).hexdigest())


def results():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Dropout(), Net())
    optimizer = torch.optim.AdamW(model.parameters())
    for rows in DataLoader(torch.randn(50, 8), 4, shuffle=True):
        model(rows).square().mean().backward()
        optimizer.step()
    say_digest("results", ([weight.tolist() for weight in model.parameters()], torch.rand(1).item()))


def allocations():
    torch.cuda.memory._record_memory_history(context=None)
    for _ in range(2):
        model = Net(512).cuda()
        optimizer = torch.optim.AdamW(model.parameters())
        for step, rows in enumerate(DataLoader(torch.ones(5000, 512), 512)):
            model(rows.cuda()).mean().backward()
            if step % 2:
                optimizer.step()
                optimizer.zero_grad()
        del model, optimizer
    events = [(one["action"], one["size"]) for one in torch.cuda.memory._snapshot()["device_traces"][0]]
    assert len(events) > 100
    say_digest("allocations", events)


def compiled(what):
    """Prints what the compiler saw in five steps: its graphs and its breaks."""
    graphs, model = [], Net()
    optimizer = torch.optim.Adam(model.parameters(), foreach=False)

    def backend(graph, inputs):
        graphs.append([(node.op, node.name) for node in graph.graph.nodes])
        return torch._dynamo.backends.registry.lookup_backend("aot_eager")(graph, inputs)

    def step(rows):
        forward(rows).sum().backward()
        update()

    def loop():
        for rows in DataLoader(torch.ones(20, 8), 4):
            step(rows)

    forward, update = model, optimizer.step
    if what == "model":
        forward = torch.compile(model, backend=backend, fullgraph=True)
    elif what == "function":
        forward = torch.compile(lambda rows: model(rows) * 2, backend=backend, fullgraph=True)
    elif what == "optimizer":
        update = torch.compile(lambda: optimizer.step(), backend=backend)
    elif what == "step":
        step = torch.compile(step, backend=backend)
    else:
        loop = torch.compile(loop, backend=backend)
    with warnings.catch_warnings(record=True) as warned:
        loop()
    counters = torch._dynamo.utils.counters
    assert graphs
    print("same", what, len(graphs), sum(counters["graph_break"].values()), len(warned))
    say_digest(what, graphs)
    print("frames", counters["frames"]["total"])


def exported():
    model, rows = Net(), torch.ones(2, 8)
    assert torch.equal(torch.fx.symbolic_trace(model)(rows), model(rows))
    if hasattr(torch.jit, "script"):  # which newer versions lack
        assert torch.equal(torch.jit.script(model)(rows), torch.jit.trace(model, rows)(rows))
    say_digest("exported", str(torch.export.export(model, (rows,)).graph))


run_each(globals())
