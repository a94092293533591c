"""Real models with random weights, as work for the benchmark `models`.

Each case takes its depth, so that a depth of 21 is 5% more work than one of 20.
"""

import importlib
import os
from collections.abc import Callable
from typing import Any

Work = Callable[[], object]
DEPTH = 20
# A small vocabulary leaves nearly all of the work to the layers. GPT-2's own marks lie beyond it.
MARKS = {"bos_token_id": 0, "eos_token_id": 0}


def graph_of(work: Work) -> Work:
    torch = importlib.import_module("torch")
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    # A graph does not keep its inputs alive.
    return lambda: (graph.replay(), work)[0]


def layer(wrap: Callable[[Any], Any] = lambda each: each) -> Work:
    torch = importlib.import_module("torch")
    module = torch.nn.TransformerEncoderLayer(1024, 16, 4096, 0.0, batch_first=True)
    forward = wrap(module.cuda().bfloat16().requires_grad_(False))
    tokens = torch.randn(2, 256, 1024, device="cuda", dtype=torch.bfloat16)
    return lambda: forward(tokens)


def training_step(depth: int) -> Work:
    torch, transformers = map(importlib.import_module, ("torch", "transformers"))
    config = transformers.GPT2Config(n_layer=depth, vocab_size=512, n_positions=256, **MARKS)
    with torch.device("cuda"):
        model = transformers.GPT2LMHeadModel(config).bfloat16()
    optimizer = torch.optim.AdamW(model.parameters(), 1e-6)
    tokens = torch.randint(512, (8, 256), device="cuda")

    def step() -> None:
        model(tokens, labels=tokens).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def generate(depth: int) -> Work:
    torch, transformers = map(importlib.import_module, ("torch", "transformers"))
    config = transformers.LlamaConfig(
        vocab_size=512,
        hidden_size=512,
        intermediate_size=1024,
        num_hidden_layers=depth,
        num_attention_heads=8,
    )
    with torch.device("cuda"):
        model = transformers.LlamaForCausalLM(config).bfloat16().eval()
    # Token 0 is the padding, which would add a mask to the work of some processes.
    prompt = torch.randint(1, 512, (1, 32), device="cuda")
    return lambda: model.generate(prompt, min_new_tokens=3, max_new_tokens=3, pad_token_id=0)


def products_with_syncs(depth: int) -> Work:
    torch = importlib.import_module("torch")
    matrix = torch.randn(2048, 2048, device="cuda", dtype=torch.bfloat16)
    return lambda: [(matrix @ matrix).sum().item() for _ in range(depth)]


def jax_steps(depth: int, size: int = 1024) -> Work:
    """It returns the last array without waiting for it."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax = importlib.import_module("jax")
    weights = jax.random.normal(jax.random.key(0), (size, size)) / size**0.5
    step = jax.jit(lambda state, weights: jax.numpy.tanh(state @ weights))

    def steps() -> object:
        state = weights
        for _ in range(depth):
            state = step(state, weights)
        return state

    return steps


def jax_loop(depth: int) -> Work:
    steps = jax_steps(depth)
    return lambda: importlib.import_module("jax").block_until_ready(steps())


def lstm() -> Work:
    torch = importlib.import_module("torch")
    model = torch.nn.LSTM(512, 512, 2).cuda().requires_grad_(False)
    sequence = torch.randn(32, 64, 512, device="cuda")
    return lambda: model(sequence)


def embedding_bag() -> Work:
    torch = importlib.import_module("torch")
    table = torch.nn.EmbeddingBag(1_000_000, 128, device="cuda").requires_grad_(False)
    bags = torch.randint(1_000_000, (8192, 64), device="cuda")
    return lambda: table(bags)


def cupy_solver(depth: int) -> Work:
    cupy = importlib.import_module("cupy")
    start = cupy.random.rand(2048, 2048, dtype="float32")

    def relax() -> None:
        grid = start
        for _ in range(depth):
            grid = (cupy.roll(grid, 1, 0) + cupy.roll(grid, 1, 1)) / 2
            float(grid[0, 0])

    return relax


def vision_step(depth: int) -> Work:
    torch = importlib.import_module("torch")
    nn = torch.nn
    blocks = [
        part
        for _ in range(depth)
        for part in (nn.Conv2d(64, 64, 3, padding=1), nn.BatchNorm2d(64), nn.ReLU())
    ]
    model = nn.Sequential(*blocks).cuda()
    optimizer = torch.optim.SGD(model.parameters(), 1e-6)
    images = torch.randn(32, 64, 56, 56, device="cuda")

    def step() -> float:
        loss = model(images).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return float(loss.item())

    return step


def beam_search(depth: int) -> Work:
    torch, transformers = map(importlib.import_module, ("torch", "transformers"))
    config = transformers.GPT2Config(n_layer=depth, n_embd=256, n_head=4, vocab_size=512, **MARKS)
    with torch.device("cuda"):
        model = transformers.GPT2LMHeadModel(config).eval()
    prompt = torch.randint(1, 512, (1, 16), device="cuda")
    settings = {"num_beams": 4, "min_new_tokens": 3, "max_new_tokens": 3, "pad_token_id": 0}
    return lambda: model.generate(prompt, **settings)


LAYERS: dict[str, Callable[[], Work]] = {
    "eager layer": layer,
    "compiled layer": lambda: layer(importlib.import_module("torch").compile),
    "layer in a graph": lambda: graph_of(layer()),
}
SINGLE: dict[str, Callable[[], Work]] = {
    "small jax step": lambda: jax_steps(1),
    "large jax step": lambda: jax_steps(1, 4096),
    "lstm": lstm,
    "embedding bag": embedding_bag,
}
DEEP: dict[str, Callable[[int], Work]] = {
    "training": training_step,
    "generate": generate,
    "syncs": products_with_syncs,
    "jax": jax_loop,
    "cupy": cupy_solver,
    "vision": vision_step,
    "beams": beam_search,
}
# The library was not adjusted on these.
HELD_OUT = ("cupy", "vision", "beams", "lstm", "embedding bag")
