"""What the benchmark `library` measures, through the installed Python package."""

import importlib
import os
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bench.processes import Json
from bench.results import RunPart
from bench.timers_module import SPINS_NS
from bench.varied_kernels import HELD_OUT, MIB, TUNED, Body, Request, VariedKernels, spin_of

ROUNDS = 3
TRIALS = 100
CALLS_FOR_LEAKS = 1000
SETTINGS: dict[str, Json] = {"default": {}, "quick": {"inspect": False}}
QUICK_SPINS_NS = [each for each in SPINS_NS if each <= 100_000]


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def measured(work: Callable[[], object], **options: object) -> Json:
    timing, wall_s = timed(partial(importlib.import_module("gputime").measure, work, **options))
    notices = [notice.kind for notice in timing.notices]
    if timing.time_us is None:
        return {"problem": f"no time; the notices are {notices}"}
    figures = {key: getattr(timing, key) for key in ("time_us", "uncertainty_us", "sm_clock_mhz")}
    return {**figures, "wall_s": wall_s, "notices": notices}


def matrix_product(size: int) -> Callable[[], object]:
    torch = importlib.import_module("torch")
    left, right, out = (torch.randn(size, size, dtype=torch.bfloat16, device="cuda") for _ in "abc")
    return partial(torch.mm, left, right, out=out)


def varied(kernels: VariedKernels) -> Iterator[Json]:
    for _ in range(ROUNDS):
        for name, request in (TUNED | HELD_OUT).items():
            for setting, options in SETTINGS.items():
                row = measured(kernels.work(request), **options)
                yield {"kernel": name, "setting": setting, **row, **kernels.witness(request)}


def spins(kernels: VariedKernels) -> Iterator[Json]:
    """The first call of each timer pays for its start, and counts in no target."""
    theirs = importlib.import_module("triton.testing").do_bench
    ours = importlib.import_module("gputime").do_bench
    yield {"version": f"Triton {importlib.import_module('triton').__version__}"}
    for timer in (theirs, ours, partial(measured, inspect=False)):
        timer(kernels.work(spin_of(10_000)))
    for _ in range(ROUNDS):
        for duration_ns in QUICK_SPINS_NS:
            request, case = spin_of(duration_ns), {"spin_ns": duration_ns}
            row = measured(kernels.work(request), inspect=False)
            yield {**case, "timer": "measure", **row, **kernels.witness(request)}
            for name, timer in (("gputime.do_bench", ours), ("Triton", theirs)):
                time_ms, wall_s = timed(partial(timer, kernels.work(request)))
                row = {"time_us": time_ms * 1e3, "wall_s": wall_s}
                yield {**case, "timer": name, **row, **kernels.witness(request)}


def caches(kernels: VariedKernels) -> Iterator[Json]:
    floats = 4 * MIB

    def read(**fields: int) -> Request:
        return Request(Body.READ, 528, 512, floats // 4, **fields)

    rotating = read()

    def rotate() -> None:
        rotating.offset = (rotating.offset + floats) % (64 * floats)

    for _ in range(ROUNDS):
        yield {"cache": "warm", **measured(kernels.work(read()))}
        yield {"cache": "rotated", **measured(kernels.work(rotating), set_up=rotate)}
        yield {"cache": "flushed", **measured(kernels.work(read()), cache="flushed")}
    # Last, because it sets a part of the L2 aside for the rest of the process.
    for _ in range(ROUNDS):
        work = kernels.work(read(persisting_bytes=4 * floats))
        yield {"cache": "flushed, persisting", **measured(work, cache="flushed")}


def regimes(_: VariedKernels) -> Iterator[Json]:
    torch, product = importlib.import_module("torch"), matrix_product(8192)

    def loop(calls: int) -> None:
        for _ in range(calls):
            product()
        torch.cuda.synchronize()

    for _round in range(ROUNDS):
        for regime in ("burst", "sustained"):
            yield {"regime": regime, **measured(product, regime=regime)}
    loop(2000)
    yield {"regime": "loop", "time_us": timed(partial(loop, 2000))[1] / 2000 * 1e6}


def ranked(
    case: str, first: Callable[[], object], second: Callable[[], object], **options: object
) -> Json:
    rank = importlib.import_module("gputime").rank
    ranking, wall_s = timed(partial(rank, {"a": first, "b": second}, **options))
    moved = any(notice.kind == "clock_moved" for notice in ranking["a"].notices)
    return {
        "case": case,
        "verdict": ranking.verdict("b", "a"),
        "wall_s": wall_s,
        "clock_moved": moved,
    }


def rankings(kernels: VariedKernels) -> Iterator[Json]:
    def chain(steps: int) -> Callable[[], None]:
        return kernels.work(Request(Body.FLOAT_CHAIN, 1, 32, steps))

    short, long = (measured(chain(steps))["time_us"] for steps in (1000, 2000))
    step_us = (long - short) / 1000
    for trial in range(TRIALS):
        # The length varies, so that it falls everywhere within the steps of gated events.
        time_us = 10 + 0.002 * trial
        steps = 1000 + round((time_us - short) / step_us)
        yield ranked("1% longer", chain(steps), chain(steps + round(0.01 * time_us / step_us)))
        yield ranked("identical", chain(steps), chain(steps))
    product = matrix_product(4096)
    for _ in range(TRIALS):
        yield ranked("identical, hungry", product, product, time_limit_s=0.1)


def leaks(kernels: VariedKernels) -> Iterator[Json]:
    torch, work = importlib.import_module("torch"), kernels.work(spin_of(5000))
    # The first calls fill pools that later ones reuse, and CUPTI leaks in the first 64.
    for stage, calls in (("before", 70), ("after", CALLS_FOR_LEAKS)):
        for call in range(calls):
            if "problem" in (row := measured(work, cache="flushed" if call % 2 else "warm")):
                yield row
        free, total = torch.cuda.mem_get_info()
        pages = int(Path("/proc/self/statm").read_text(encoding="utf-8").split()[1])
        yield {
            "stage": stage,
            "host_mib": pages * os.sysconf("SC_PAGE_SIZE") / MIB,
            "gpu_mib": (total - free) / MIB,
            "files": len(os.listdir("/proc/self/fd")),
            "threads": len(os.listdir("/proc/self/task")),
        }


PARTS = {part.__name__: part for part in (varied, spins, caches, regimes, rankings, leaks)}
DEVICE = "device"


def rows_of(part: str, options: Namespace) -> Iterator[Json]:
    if part != DEVICE:
        return PARTS[part](VariedKernels(options.programs))
    torch = importlib.import_module("torch")
    measured(VariedKernels(options.programs).work(spin_of(1000)))
    return iter([{"gpu": torch.cuda.get_device_name()}])


def prepare(_: Namespace, run_part: RunPart) -> Json:
    rows = run_part(DEVICE)
    if "problem" in rows[0]:
        raise OSError(rows[0]["problem"])
    return {"parts": {DEVICE: rows}}
