"""The targets of the benchmark `tracing`."""

from collections.abc import Iterator

from bench import tracing_parts as parts
from bench.processes import Json
from bench.results import Outcome, Results, verdict
from bench.tracing_parts import CUPY, MILLION, READING, SIZES, TORCH
from bench.tracing_ways import BARE, GPUTIME, PROFILER, PROFILER_CUDA, UNTRACED

SMALL, LARGE = SIZES
SUMMARY_S = 5
# Records come out of order, and n log n is 12 times as much for a million as for 100,000.
SCALING = 12
OVER_BARE = 1.1
# Buffers in flight move the peak by a few MiB. A leaked record would take at least its two stamps.
GROWTH_BYTES = 16
# The ranges in which each program launches kernels from its own thread.
RANGES = {TORCH: ("matmul", "forward", "update"), CUPY: ("relax", "norm")}


def flaws(row: Json) -> list[str]:
    """A tracer that does not trace is cheap, so its figures would prove nothing."""
    way = row["way"]
    if way in (UNTRACED, BARE):
        return [] if way == UNTRACED or row.get("record_bytes") else [f"{way}: no record arrived"]
    found = list(row["missing"]) if way == GPUTIME else []
    if row["kernels"] == 0 or row["kernels"] != row.get("launches", row["kernels"]):
        found.append(f"the trace shows {row['kernels']} of {row.get('launches', 'the')} kernels")
    return [f"{way}: {each}" for each in found]


def judged(results: Results, part: str, target: str, figure: str, holds: bool) -> Outcome:
    return Outcome(target, part, figure, verdict(holds, not results.problems(part)))


def summarised(results: Results, part: str, key: str) -> Outcome:
    target = "a million kernels summarised in 5 s"
    if (seconds := results.median(part, key, way=GPUTIME, launches=LARGE)) is None:
        return Outcome(target, part)
    return judged(results, part, target, f"{seconds:.2f} s", seconds <= SUMMARY_S)


def scaling(results: Results) -> Outcome:
    target = f"10× the size takes about 10× the time, at most {SCALING}×"
    small, large = (results.median(READING, "wall_s", launches=size) for size in SIZES)
    if small is None or large is None:
        return Outcome(target, READING)
    return judged(results, READING, target, f"{large / small:.1f}×", large <= SCALING * small)


def launch_cost(results: Results, part: str, peer: str) -> Outcome:
    target = f"a launch costs {'at most 10% more' if peer == BARE else 'less'} than under {peer}"
    ours, theirs = (results.median(part, "launch_us", way=way) for way in (GPUTIME, peer))
    if ours is None or theirs is None:
        return Outcome(target, part)
    figure = f"{ours / theirs - 1:+.1%}"
    # If a tracer failed or too few processes ran, the figure neither meets nor misses the target.
    rounds = min(len(results.rows(part, "way", way=way)) for way in (GPUTIME, peer))
    if results.problems(part) or rounds < parts.FEWEST_ROUNDS:
        return Outcome(target, part, figure)
    holds = ours <= OVER_BARE * theirs if peer == BARE else ours < theirs
    return judged(results, part, target, figure, holds)


def none_lost(results: Results) -> Outcome:
    target = "a million kernels lose no record"
    if not (rows := results.rows(MILLION, "kernels", way=GPUTIME, launches=LARGE)):
        return Outcome(target, MILLION)
    figure = f"{rows[0]['kernels']:,} of {LARGE:,}"
    return judged(results, MILLION, target, figure, not flaws(rows[0]))


def memory(results: Results) -> Outcome:
    target = f"the program's memory does not grow: under {GROWTH_BYTES} bytes a launch"
    small, large = (results.median(MILLION, "peak_mb", way=GPUTIME, launches=n) for n in SIZES)
    if small is None or large is None:
        return Outcome(target, MILLION)
    growth = (large - small) * 1e6 / (LARGE - SMALL)
    return judged(results, MILLION, target, f"{growth:+.1f} bytes", growth < GROWTH_BYTES)


def traces(results: Results, part: str) -> Outcome:
    target = "traced completely, with kernels in its ranges"
    if not (rows := results.rows(part, "ranges", way=GPUTIME)):
        return Outcome(target, part)
    counts = {name: rows[0]["ranges"].get(name, 0) for name in RANGES[part]}
    figure = ", ".join(f"{name} {count}" for name, count in counts.items())
    return judged(results, part, target, figure, all(counts.values()) and not flaws(rows[0]))


def same_count(results: Results) -> Outcome:
    target = "as many kernels as torch.profiler"
    ours, theirs = (results.median(TORCH, "kernels", way=way) for way in (GPUTIME, PROFILER))
    if ours is None or not theirs:
        return Outcome(target, TORCH)
    return judged(results, TORCH, target, f"{ours} and {theirs}", ours == theirs)


def outcomes(results: Results) -> Iterator[Outcome]:
    yield summarised(results, READING, "wall_s")
    yield scaling(results)
    yield launch_cost(results, parts.LAUNCHES, BARE)
    for peer in (PROFILER, PROFILER_CUDA):
        yield launch_cost(results, parts.TORCH_LAUNCHES, peer)
    yield none_lost(results)
    yield summarised(results, MILLION, "after_s")
    yield memory(results)
    yield from (traces(results, part) for part in RANGES)
    yield same_count(results)
