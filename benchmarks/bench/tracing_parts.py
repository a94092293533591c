"""What the benchmark `tracing` measures. Each part yields rows of raw results."""

import importlib.util
import os
import subprocess
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from bench import synthetic_trace
from bench import tracing_ways as ways
from bench.processes import Json, cost_of
from bench.results import RunPart
from bench.tracing_ways import BARE, GPUTIME, LAUNCHER, PROFILER, Command, digest, run, script

READING = "reading"
LAUNCHES = "launches"
MILLION = "million"
TORCH = "torch"
CUPY = "cupy"
TORCH_LAUNCHES = "torch_launches"
PARTS = (READING, LAUNCHES, MILLION, TORCH, CUPY, TORCH_LAUNCHES)

SIZES = (100_000, 1_000_000)
READINGS = 3
WAYS = {
    LAUNCHES: (ways.UNTRACED, BARE, GPUTIME),
    TORCH_LAUNCHES: (ways.UNTRACED, PROFILER, ways.PROFILER_CUDA, GPUTIME),
}
PEER_OF = {TORCH: "torch", TORCH_LAUNCHES: "torch", CUPY: "cupy"}
# LOOP spans several of the tracer's flushes. PyTorch's profiler is too slow to export that many.
LOOP = 100_000
TORCH_LOOP = 20_000

FEWEST_ROUNDS = 3
MOST_ROUNDS = 9
# After FEWEST_ROUNDS, another round starts only if it is likely to end within this time.
ROUNDS_S = 30.0


def reading(programs: Path) -> Iterator[Json]:
    with tempfile.TemporaryDirectory() as scratch:
        summary = Path(scratch, "summary.json")
        traces = {size: Path(scratch, f"synthetic-{size}.trace") for size in SIZES}
        for size, trace in traces.items():
            synthetic_trace.write_trace(trace, size)
            # Finish writing the input, so that the first run has the machine to itself.
            with trace.open("rb") as file:
                os.fsync(file.fileno())
        for size, trace in [*traces.items()] * READINGS:
            options: Command = ["--read", trace, "--format", "json", "-o", summary]
            cost = cost_of([programs / "gputime", "trace", *options])
            if cost.status != 0:
                yield {"problem": f"gputime exited {cost.status} on {size} kernels"}
                continue
            about = {"way": GPUTIME, "launches": size, "file_mb": trace.stat().st_size / 1e6}
            yield {**about, **asdict(cost), **digest(summary)}


def by_turns(order: Sequence[str], command: Command, programs: Path) -> Iterator[Json]:
    """Each round starts with another way, so that a drift of the host affects all ways alike."""
    start = time.monotonic()
    for done in range(1, MOST_ROUNDS + 1):
        failed = 0
        for place in range(len(order)):
            row = run(order[(done - 1 + place) % len(order)], command, programs)
            failed += "problem" in row
            yield row
        late = (time.monotonic() - start) / done * (done + 1) > ROUNDS_S
        if failed == len(order) or (late and done >= FEWEST_ROUNDS):
            return


def million(programs: Path) -> Iterator[Json]:
    # Bare CUPTI shows how much of any growth is CUPTI's own.
    for way in (GPUTIME, BARE):
        for size in SIZES:
            yield run(way, [programs / LAUNCHER, str(size)], programs)


def ordinary(part: str, programs: Path, keep: Path | None) -> Iterator[Json]:
    command = script(f"{part}_work.py")
    trace = keep / f"{part}.trace" if keep else None
    if trace:
        trace.unlink(missing_ok=True)
    yield run(GPUTIME, command, programs, trace)
    if trace and trace.exists():
        options: Command = ["--read", trace, "-o", trace.with_suffix(".txt")]
        subprocess.run([programs / "gputime", "trace", *options], check=True)
    if part == TORCH:
        yield run(PROFILER, command, programs)


def prepare(options: Namespace, _: RunPart) -> Json:
    for name in ways.BUILT:
        if not (options.programs / name).exists():
            raise OSError(f"{options.programs} has no {name}; build the target tracing_benchmark")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    return {}


def rows_of(part: str, programs: Path, keep: Path | None) -> Iterator[Json]:
    if part in PEER_OF and importlib.util.find_spec(PEER_OF[part]) is None:
        return iter([{"problem": f"missing: {PEER_OF[part]} is not installed"}])
    if part == READING:
        return reading(programs)
    if part == LAUNCHES:
        return by_turns(WAYS[part], [programs / LAUNCHER, str(LOOP)], programs)
    if part == TORCH_LAUNCHES:
        return by_turns(WAYS[part], script("torch_launches.py", str(TORCH_LOOP)), programs)
    if part == MILLION:
        return million(programs)
    return ordinary(part, programs, keep)
