"""The benchmark `agreement`: do a trace and a PyTorch profile of one program tell the same?"""

import subprocess
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from bench import planted_causes
from bench.processes import Json, require_built
from bench.results import Benchmark, Outcome, Results, RunPart, verdict
from bench.tracing_ways import script

PART = "torch"
TARGET = "a trace and a profile give the same leading finding"


def rows_of(_: str, options: Namespace) -> Iterator[Json]:
    gputime = options.programs / "gputime"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(options.keep or scratch)
        for cause in planted_causes.CAUSES[PART]:
            trace, profile = folder / f"{cause}.trace", folder / f"{cause}.pt.json.gz"
            planted_causes.record(gputime, "torch_causes.py", cause, planted_causes.PLANTED, trace)
            command = script("torch_causes.py", cause, planted_causes.PLANTED, "--profile", profile)
            figures = subprocess.check_output(command, encoding="utf-8").splitlines()[-1]
            profile.with_suffix(".json").write_text(figures + "\n", encoding="utf-8")
            live, read = (planted_causes.findings_of(gputime, each) for each in (trace, profile))
            leading = {"trace": live["findings"][:1], "profile": read["findings"][:1]}
            yield {"cause": cause, "version": live["version"], **leading}


def prepare(options: Namespace, _: RunPart) -> Json:
    require_built(options.programs / "gputime", "gputime_cli")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    return {}


def outcomes(results: Results) -> Iterator[Outcome]:
    for cause in planted_causes.CAUSES[PART]:
        if not (rows := results.rows(PART, "trace", cause=cause)):
            yield Outcome(TARGET, cause)
            continue
        sides = [rows[0]["trace"], rows[0]["profile"]]
        live, read = ([(each["id"], each["part"]) for each in side] for side in sides)
        figure = " and ".join(
            f"{side[0]['id']} {side[0]['size_ms']:.1f} ms" if side else "none" for side in sides
        )
        yield Outcome(TARGET, cause, figure, verdict(bool(live) and live == read, complete=True))


BENCHMARK = Benchmark(
    summary="Records each PyTorch loop with a planted cause under gputime and under PyTorch's "
    "profiler, on the first GPU, and compares the leading findings.",
    parts=(PART,),
    timeout_s=400,
    prepare=prepare,
    rows_of=rows_of,
    outcomes=outcomes,
    tables=lambda _: [],
    options={"--keep": {"type": Path, "help": "a folder for the traces and the profiles"}},
)
