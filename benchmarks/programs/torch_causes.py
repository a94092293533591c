"""PyTorch loops with one planted cause each. Usage: torch_causes.py CAUSE planted|twin|whole"""

import itertools
import os
import time
from collections.abc import Callable

import torch  # type: ignore[import-not-found, unused-ignore]
from planted_cause import Loop, main

# Otherwise a later run would find its kernels on the disk, and compile nothing.
os.environ["USE_PYTORCH_KERNEL_CACHE"] = "0"
nvtx = torch.cuda.nvtx
# A pass over these floats takes about 90 µs on an H100, which is several launches' time.
FLOATS = 32 << 20


def training(before_step: Callable[[], None]) -> Loop:
    layers = [torch.nn.Linear(4096, 4096) for _ in range(4)]
    model = torch.nn.Sequential(*layers).to("cuda", torch.bfloat16)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-6)
    batch = torch.ones(8192, 4096, device="cuda", dtype=torch.bfloat16)
    # Random numbers draw more power. The cap would then slow the busy twin, and falsify the truth.
    for layer in layers:
        torch.nn.init.eye_(layer.weight)
        torch.nn.init.zeros_(layer.bias)

    def loop(planted: bool) -> None:
        for step in range(20):
            with nvtx.range(f"step {step}"):
                if planted:
                    with nvtx.range("prepare"):
                        before_step()
                with nvtx.range("forward"):
                    loss = model(batch).square().mean()
                with nvtx.range("backward"):
                    loss.backward()
                optimizer.step()
                optimizer.zero_grad()
        torch.cuda.synchronize()

    return loop


def slow_loader() -> Loop:
    return training(lambda: time.sleep(0.03))


def empty_cache() -> Loop:
    return training(torch.cuda.empty_cache)


def item_in_loop() -> Loop:
    values = torch.ones(FLOATS, device="cuda")
    first = values[0]

    def loop(planted: bool) -> None:
        for _ in range(1000):
            values.neg_()
            if planted:
                first.item()
        torch.cuda.synchronize()

    return loop


def recompilation() -> Loop:
    values = torch.ones(FLOATS, device="cuda")
    constants = itertools.count()

    def compiled_anew() -> Callable[[object], object]:
        number = next(constants)
        code = f"template <typename T> T shift_{number}(T x) {{ return x + T({number}); }}"
        function: Callable[[object], object] = torch.cuda.jiterator._create_jit_fn(code)
        return function

    kept = compiled_anew()

    def loop(planted: bool) -> None:
        for _ in range(6):
            shift = compiled_anew() if planted else kept
            for _ in range(50):
                shift(values)
        torch.cuda.synchronize()

    return loop


def launch_bound() -> Loop:
    layers = [torch.nn.LayerNorm(256) for _ in range(100)]
    model = torch.nn.Sequential(*layers).cuda().requires_grad_(False)
    batch = torch.randn(8, 256, device="cuda")
    model(batch)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        model(batch)

    def loop(planted: bool) -> None:
        for _ in range(20):
            if planted:
                model(batch)
            else:
                graph.replay()
        torch.cuda.synchronize()

    return loop


def full_queue() -> Loop:
    values = torch.ones(FLOATS, device="cuda")

    def loop(planted: bool) -> None:
        if planted:
            # One thread spins for this many cycles, which is about half a second.
            torch.cuda._sleep(10**9)
        for _ in range(1500):
            values.neg_()
        torch.cuda.synchronize()

    return loop


CAUSES = (slow_loader, item_in_loop, recompilation, launch_bound, full_queue, empty_cache)
main({cause.__name__: cause for cause in CAUSES}, f"PyTorch {torch.__version__}")
