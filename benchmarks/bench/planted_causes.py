"""The benchmark `causes`: does `gputime trace` find a planted cause, and nothing in its twin?"""

import importlib.util
import json
import re
import subprocess
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from bench.processes import Json, require_built
from bench.results import Benchmark, Outcome, Results, RunPart, verdict
from bench.tracing_ways import VERDICT, Command, script

# The part of the account that each cause belongs to, and the ids that may report it.
EXPECTED = {
    "slow_loader": ("outside_cuda", {"host_work"}),
    "item_in_loop": ("syncing", {"idle_gpu"}),
    "recompilation": ("loading", {"compilation"}),
    "launch_bound": ("launching", {"idle_gpu"}),
    "full_queue": ("computing", {"wait", "one_thread"}),
    "empty_cache": ("allocating", {"allocation"}),
}
CAUSES = {"torch": list(EXPECTED), "jax": [name for name in EXPECTED if name != "empty_cache"]}
PLANTED, TWIN, WHOLE = "planted", "twin", "whole"
# A size that is off by less would not change what a user does about the finding.
TOLERANCE = 0.1


def cases(framework: str) -> Iterator[tuple[str, str]]:
    yield from ((cause, variant) for cause in CAUSES[framework] for variant in (PLANTED, TWIN))
    yield "slow_loader", WHOLE


def record(gputime: Path, program: str, cause: str, variant: str, trace: Path) -> None:
    """Saves the trace, and beside it the program's own figures. Raises OSError if that fails."""
    trace.with_suffix(".json").unlink(missing_ok=True)
    options: Command = ["--from-start", "on" if variant == WHOLE else "off", "--save", trace]
    done = subprocess.run(
        [gputime, "trace", *options, "-o", "/dev/null", "--", *script(program, cause, variant)],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        raise OSError(f"status {done.returncode}: {VERDICT.sub('', done.stderr).strip()[-500:]}")
    trace.with_suffix(".json").write_text(done.stdout.splitlines()[-1] + "\n", encoding="utf-8")
    # A kept trace must not name this machine's folders.
    command = f"command {program} {cause} {variant}".encode()
    trace.write_bytes(re.sub(rb"(?m)^command .*", command, trace.read_bytes(), count=1))


def findings_of(gputime: Path, trace: Path) -> Json:
    figures: Json = json.loads(trace.with_suffix(".json").read_text(encoding="utf-8"))
    command: Command = [gputime, "trace", "--read", trace, "--format", "json"]
    summary = json.loads(subprocess.check_output(command))
    return figures | {
        "kernels": sum(process["kernels"] for process in summary["processes"]),
        "missing": [f"{each['headline']} {each['evidence']}" for each in summary["missing"]],
        "findings": [
            {
                "id": each["id"],
                "part": each["part"],
                "size_ms": each["explained_ns"] / 1e6,
                "headline": each["headline"],
            }
            for each in summary["findings"]
        ],
    }


def rows_of(framework: str, options: Namespace) -> Iterator[Json]:
    if not options.replay and importlib.util.find_spec(framework) is None:
        yield {"problem": f"missing: {framework} is not installed"}
        return
    gputime = options.programs / "gputime"
    with tempfile.TemporaryDirectory() as scratch:
        for cause, variant in cases(framework):
            name = f"{framework}-{cause}-{variant}.trace"
            trace = Path(options.replay or options.keep or scratch, name)
            try:
                if not options.replay:
                    record(gputime, f"{framework}_causes.py", cause, variant, trace)
                yield {"cause": cause, "variant": variant, **findings_of(gputime, trace)}
            except (OSError, subprocess.CalledProcessError) as error:
                yield {"problem": f"{cause}, {variant}: {error}"}


def prepare(options: Namespace, _: RunPart) -> Json:
    require_built(options.programs / "gputime", "gputime_cli")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    # The machine that replays the traces is not the one that they describe.
    return {"host": []} if options.replay else {}


def flaws(row: Json) -> list[str]:
    """A trace that lacks the work has no findings either, and would pass as a clean twin."""
    found = [*row["missing"], *([] if row["kernels"] else ["the trace has no kernel"])]
    return [f"{row['cause']}, {row['variant']}: {each}" for each in found]


def judged(row: Json) -> tuple[str, bool]:
    findings = row["findings"]
    figure = ", ".join(f"{each['id']} {each['size_ms']:.1f} ms" for each in findings) or "none"
    if row["variant"] != PLANTED:
        return figure, not findings
    part, ids = EXPECTED[row["cause"]]
    top = findings[0] if findings else {"id": None}
    holds = (
        top["id"] in ids
        and top["part"] == part
        and abs(top["size_ms"] - row["truth_ms"]) <= TOLERANCE * row["truth_ms"]
    )
    return f"{figure}; the truth is {row['truth_ms']:.1f} ms", holds


def outcomes(results: Results) -> Iterator[Outcome]:
    for framework in CAUSES:
        for cause, variant in cases(framework):
            target = f"on top, within {TOLERANCE:.0%}" if variant == PLANTED else "no finding"
            case = f"{framework}, {cause}, {variant}"
            if rows := results.rows(framework, "findings", cause=cause, variant=variant):
                figure, holds = judged(rows[0])
                yield Outcome(target, case, figure, verdict(holds, not flaws(rows[0])))
            else:
                yield Outcome(target, case)


BENCHMARK = Benchmark(
    summary="Traces PyTorch and JAX programs with one planted cause each, and their clean twins, "
    "on the first GPU.",
    parts=tuple(CAUSES),
    timeout_s=300,
    prepare=prepare,
    rows_of=rows_of,
    outcomes=outcomes,
    tables=lambda _: [],
    flaws=flaws,
    options={
        "--keep": {"type": Path, "help": "a folder for the traces and the programs' own figures"},
        "--replay": {"type": Path, "help": "judge the traces that --keep left there, with no GPU"},
    },
)
