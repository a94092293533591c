"""The benchmark `profiles`: how fast gputime reads PyTorch's profiles."""

import json
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from bench import synthetic_profile
from bench.processes import Json, cost_of, require_built
from bench.results import Benchmark, Outcome, Results, RunPart, table, verdict
from bench.tracing_ways import SCRIPTS, Command

READING = "reading"
GPUTIME, HTA = "gputime", "HolisticTraceAnalysis"
FORMS = ("json", "json.gz")
TARGET_MB, LONGEST_S, MOST_MB, LEAST_FACTOR = 1000, 30, 1000, 5


def read_once(way: str, profile: Path, kernels: int, options: Namespace) -> Json:
    result = profile.with_name("result")
    reading: Command = ["trace", "--read", profile, "--format", "json", "-o", result]
    cost = cost_of(
        [options.programs / "gputime", *reading]
        if way == GPUTIME
        else [options.hta_python, SCRIPTS / "hta_breakdown.py", profile, result]
    )
    if cost.status != 0:
        return {"problem": f"{way} ended with status {cost.status}"}
    answer: Json = json.loads(result.read_text(encoding="utf-8"))
    if way == HTA:
        return asdict(cost) | answer
    busy_ns = answer["processes"][0]["gpu_busy_ns"]
    if busy_ns != kernels * synthetic_profile.KERNEL_NS:
        return {"problem": f"gputime gave a wrong busy time, {busy_ns} ns"}
    return asdict(cost)


def rows_of(_: str, options: Namespace) -> Iterator[Json]:
    for size_mb in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            plain = Path(scratch, "synthetic.json")
            kernels = synthetic_profile.write_profile(plain, size_mb * 10**6)
            subprocess.run(["gzip", "--keep", plain], check=True)
            # The peer takes minutes on a large file, so it runs once, between gputime's runs.
            for form in FORMS:
                for way in (GPUTIME, HTA, GPUTIME, GPUTIME):
                    row = read_once(way, Path(scratch, f"synthetic.{form}"), kernels, options)
                    yield {"way": way, "form": form, "size_mb": size_mb} | row


def prepare(options: Namespace, _: RunPart) -> Json:
    require_built(options.programs / "gputime", "gputime_cli")
    return {}


def median(results: Results, key: str, way: str, form: str, size_mb: int) -> float | None:
    return results.median(READING, key, way=way, form=form, size_mb=size_mb)


def tables(results: Results) -> Iterator[str]:
    rows = results.rows(READING, "wall_s")
    cases = dict.fromkeys((row["way"], row["form"], row["size_mb"]) for row in rows)
    digits = {"wall_s": 2, "cpu_s": 2, "peak_mb": 0}
    yield table(
        "Reading a synthetic profile",
        "The median of three processes for gputime, and one process for the peer. The size is\n"
        "that of the JSON text.",
        ["Way", "Form", "Size, MB", "Wall, s", "CPU, s", "Peak, MB"],
        (
            [*case, *(f"{median(results, key, *case):.{digits[key]}f}" for key in digits)]
            for case in cases
        ),
    )


def reading_outcomes(results: Results, form: str) -> Iterator[Outcome]:
    limits = f"1 GB in {LONGEST_S} s and 1 GB of memory"
    lead = f"{LEAST_FACTOR}× as fast as {HTA} on 1 GB"
    wall, peak = (median(results, key, GPUTIME, form, TARGET_MB) for key in ("wall_s", "peak_mb"))
    peer = median(results, "wall_s", HTA, form, TARGET_MB)
    complete = not results.problems(READING)
    if wall and peak:
        holds = wall <= LONGEST_S and peak <= MOST_MB
        yield Outcome(limits, form, f"{wall:.1f} s, {peak:.0f} MB", verdict(holds, complete))
    else:
        yield Outcome(limits, form)
    if wall and peer:
        holds = peer >= LEAST_FACTOR * wall
        yield Outcome(lead, form, f"{peer / wall:.1f}×", verdict(holds, complete))
    else:
        yield Outcome(lead, form)


def outcomes(results: Results) -> Iterator[Outcome]:
    for form in FORMS:
        yield from reading_outcomes(results, form)


BENCHMARK = Benchmark(
    summary=f"Times the reading of large PyTorch profiles beside {HTA}. It needs no GPU.",
    parts=(READING,),
    timeout_s=3600,
    prepare=prepare,
    rows_of=rows_of,
    outcomes=outcomes,
    tables=tables,
    options={
        "--sizes": {"type": int, "nargs": "+", "default": [10, TARGET_MB], "metavar": "MB"},
        "--hta-python": {"default": sys.executable, "help": f"a Python that has {HTA}"},
    },
)
