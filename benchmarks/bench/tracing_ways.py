"""Runs one program in one way: untraced, or under one of the tracers."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from bench.processes import ROOT, Json

UNTRACED = "untraced"
BARE = "bare CUPTI"
PROFILER = "torch.profiler"
PROFILER_CUDA = "torch.profiler, CUDA only"
GPUTIME = "gputime trace"

LAUNCHER = "tracing_launches"
BARE_LIBRARY = "libtracing_bare_cupti.so"
BUILT = ("gputime", "libgputime-inject.so", LAUNCHER, BARE_LIBRARY)
VERDICT = re.compile("(?m)^(NOTHING TRACED|TRACED|INCOMPLETE): .*")
SCRIPTS = ROOT / "benchmarks" / "programs"

Command = Sequence[str | Path]


def script(name: str, *arguments: str | Path) -> Command:
    return [sys.executable, SCRIPTS / name, *arguments]


def kernels_in(activities: list[Json]) -> dict[str, int]:
    return {row["name"]: row["calls"] for row in activities if "kernel" in row}


def digest(summary_path: Path) -> Json:
    """What the targets need of `gputime trace --format json`."""
    summary = json.loads(summary_path.read_text(encoding="utf-8"))
    processes = summary["processes"]
    return {
        "kernels": sum(process["kernels"] for process in processes),
        "by_name": kernels_in([row for each in processes for row in each["gpu_activities"]]),
        "ranges": {
            each["name"]: sum(kernels_in(each["gpu_activities"]).values())
            for process in processes
            for each in process["ranges"]
        },
        "missing": [f"{each['headline']} {each['evidence']}" for each in summary["missing"]],
    }


def run(way: str, command: Command, programs: Path, keep: Path | None = None) -> Json:
    """Returns the lines of JSON that the program and its tracer print, merged, or a problem."""
    variables = dict(os.environ)
    with tempfile.TemporaryDirectory() as scratch:
        summary = Path(scratch, "summary.json")
        if way == BARE:
            variables["CUDA_INJECTION64_PATH"] = str(programs / BARE_LIBRARY)
        elif way in (PROFILER, PROFILER_CUDA):
            activities = "CPU,CUDA" if way == PROFILER else "CUDA"
            command = script("under_torch_profiler.py", activities, *command[1:])
        elif way == GPUTIME:
            saving: Command = ["--save", keep] if keep else []
            options: Command = ["--format", "json", "-o", summary, *saving]
            command = [programs / "gputime", "trace", *options, "--", *command]
        done = subprocess.run(
            command,
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        ended_at_s = time.monotonic()
        lines = done.stdout.strip().splitlines()
        remarks = [line for line in lines if not line.startswith('{"')]
        print(*(f"{way}: {line}\n" for line in remarks), sep="", end="", file=sys.stderr)
        if done.returncode != 0 or (way == GPUTIME and not summary.exists()):
            own = [line for line in remarks if not VERDICT.match(line)]
            cause = own[-1] if own else "no message"
            return {"problem": f"{way}: status {done.returncode}: {cause}"}
        row: Json = {"way": way, **(digest(summary) if way == GPUTIME else {})}
    for line in lines:
        if line not in remarks:
            row |= json.loads(line)
    if "done_at_s" in row:
        row["after_s"] = ended_at_s - row.pop("done_at_s")
    return row
