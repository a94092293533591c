"""Estimates how often a healthy quick run exits 0, by resampling the processes of real runs."""

import shutil
import subprocess
import tempfile
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bench.processes import ROOT, Json, require_built
from bench.results import Benchmark, Outcome, Results, RunPart, table, verdict

# Each pool has runs of one card with one release, as only their processes belong together.
POOLS = {
    "shipped": ROOT / "ctest/recordings/healthy",
    **{
        path.name.removesuffix(".tar.xz"): path
        for path in sorted(ROOT.glob("benchmarks/recordings/*.tar.xz"))
    },
    "shipped-release-0.1.0": ROOT / "tests/release/c625757.tar.xz",
}
TARGET_SHARE = 0.999
SEED = 1


def prepare(options: Namespace, _: RunPart) -> Json:
    require_built(options.programs / "resample_runs", "resample_runs")
    return {}


def quick_runs(source: Path, scratch: Path) -> list[Path]:
    if source.is_dir():
        return sorted(source.glob("quick-*"))
    shutil.unpack_archive(source, scratch)
    return sorted([*scratch.glob("*.gputime.json"), *scratch.glob("recordings/healthy/quick-*")])


def rows_of(part: str, options: Namespace) -> Iterator[Json]:
    with tempfile.TemporaryDirectory() as scratch:
        records = quick_runs(POOLS[part], Path(scratch))
        command = [options.programs / "resample_runs", str(options.runs), str(SEED), *records]
        lines = subprocess.check_output(command, encoding="utf-8").splitlines()
    runs = [line.split() for line in lines]
    yield {
        "real_runs": len(records),
        "runs": len(runs),
        "exit_codes": Counter(code for code, *_ in runs),
        "repeated": sum(rounds != "2" for _, rounds, *_ in runs),
        "checks": Counter(check for _, _, *checks in runs for check in checks),
    }


def pools(results: Results) -> list[tuple[str, Json]]:
    return [(part, row) for part in results.raw["parts"] for row in results.rows(part, "runs")]


def outcomes(results: Results) -> Iterator[Outcome]:
    target = "999 of 1,000 exit 0"
    for part in results.raw["parts"]:
        if not (rows := results.rows(part, "runs")):
            yield Outcome(target, part)
        for row in rows:
            passed, runs = row["exit_codes"].get("0", 0), row["runs"]
            holds = passed >= TARGET_SHARE * runs
            yield Outcome(target, part, f"{passed:,} of {runs:,}", verdict(holds, runs >= 1000))


def tables(results: Results) -> Iterator[str]:
    yield table(
        "Resampled runs",
        "*Repeated* counts the runs that needed further rounds.",
        [
            "Pool",
            "Real runs",
            "Resampled",
            "Repeated",
            "Exit 1",
            "Exit 3",
            "Checks that did not pass",
        ],
        (
            [
                part,
                row["real_runs"],
                f"{row['runs']:,}",
                row["repeated"],
                *(row["exit_codes"].get(code, 0) for code in "13"),
                ", ".join(f"`{check}` ×{count}" for check, count in row["checks"].items()) or "-",
            ]
            for part, row in pools(results)
        ),
    )


BENCHMARK = Benchmark(
    summary="Estimates how often a healthy quick run exits 0, from recordings. Needs no GPU.",
    parts=tuple(POOLS),
    timeout_s=3600,
    prepare=prepare,
    rows_of=rows_of,
    outcomes=outcomes,
    tables=tables,
    options={"--runs": {"type": int, "default": 3000, "help": "how many to resample from a pool"}},
)
