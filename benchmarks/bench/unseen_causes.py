"""The benchmark `unseen`: causes that were planted by a model that had not read the rules."""

import re
import subprocess
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench import planted_causes
from bench.processes import Json
from bench.results import Outcome, Results, table, verdict

# What the leading finding's headline must name. This was fixed before the programs first ran.
NAMED = {
    "torch": {
        "pageable_snapshot": "pageable|cudaMemcpyAsync",
        "per_sample_upload": "cudaMemcpyAsync|cudaStreamSynchronize|copies",
        "gil_contention": "host code|outside CUDA",
        "graph_recapture": "Instantiate|captur",
        "cache_concatenation": "CatArray|copies|copying",
        "tf32_off": "sgemm|f32f32_f32f32|simt",
    },
    "cupy": {
        "small_grid": "relax",
        "default_stream_barrier": "default stream|legacy|cupy_add",
        "pinning_every_step": "cudaHost(Un)?[Rr]egister",
        "blocking_callback": "cudaLaunchHostFunc|host function",
    },
}
TOLERANCE = 0.25


def rows_of(framework: str, options: Namespace) -> Iterator[Json]:
    gputime = options.programs / "gputime"
    with tempfile.TemporaryDirectory() as scratch:
        for cause in NAMED[framework]:
            trace = Path(options.replay or options.keep or scratch, f"{cause}.trace")
            try:
                if not options.replay:
                    program = f"unseen_{framework}.py"
                    planted_causes.record(gputime, program, cause, planted_causes.PLANTED, trace)
                yield {"cause": cause, **planted_causes.findings_of(gputime, trace)}
            except (OSError, subprocess.CalledProcessError) as error:
                yield {"problem": f"{cause}: {error}"}


def judged(results: Results) -> Iterator[tuple[Json, Json | None, bool]]:
    """Each program, its leading finding, and whether that is the cause."""
    for framework, causes in NAMED.items():
        for row in results.rows(framework, "findings"):
            top = next(iter(row["findings"]), None)
            is_named = top is not None and re.search(causes[row["cause"]], top["headline"])
            error = top["size_ms"] / row["truth_ms"] - 1 if top else 0
            yield row, top, bool(is_named) and abs(error) <= TOLERANCE


def outcomes(results: Results) -> Iterator[Outcome]:
    right = [is_right for _, _, is_right in judged(results)]
    complete = len(right) == sum(map(len, NAMED.values()))
    figure = f"{sum(right)} of {len(right)}"
    target = f"8 of 10 causes on top, within {TOLERANCE:.0%}"
    yield Outcome(target, "all programs", figure, verdict(right.count(False) <= 2, complete))


def tables(results: Results) -> Iterator[str]:
    yield table(
        "Programs",
        "The sizes are in ms.",
        ["Cause", "Truth", "Leading finding", "Its size", "Right"],
        (
            [
                row["cause"],
                f"{row['truth_ms']:.0f}",
                f"`{top['id']}`" if top else "none",
                f"{top['size_ms']:.0f}" if top else "-",
                "yes" if is_right else "no",
            ]
            for row, top, is_right in judged(results)
        ),
    )


BENCHMARK = replace(
    planted_causes.BENCHMARK,
    summary="Traces ten PyTorch and CuPy programs whose planted causes were chosen without sight "
    "of the rules, on the first GPU.",
    parts=tuple(NAMED),
    rows_of=rows_of,
    outcomes=outcomes,
    tables=tables,
    flaws=lambda row: row["missing"],
)
