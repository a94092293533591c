#!/usr/bin/env python3
"""Runs a benchmark, saves its raw results as JSON, and prints its tables and targets as Markdown.

Exits 0 if every target is met, 1 if not, 2 for bad input, and 4 if the benchmark cannot start.
"""

import argparse
import json
import sys
import time
from pathlib import Path

from bench import (
    driver_costs,
    driver_gate,
    false_alarms,
    fault_detection,
    fleet_reports,
    library_targets,
    model_targets,
    planted_causes,
    profile_agreement,
    profile_reading,
    timers_tables,
    tracing_tables,
    unseen_causes,
)
from bench.processes import ROOT, Json, describe_host, rows_from, write_rows
from bench.results import MET, Benchmark, Results, compact, conclusion, save

BENCHMARKS = {
    "timers": timers_tables.BENCHMARK,
    "library": library_targets.BENCHMARK,
    "models": model_targets.BENCHMARK,
    "tracing": tracing_tables.BENCHMARK,
    "causes": planted_causes.BENCHMARK,
    "unseen": unseen_causes.BENCHMARK,
    "agreement": profile_agreement.BENCHMARK,
    "profiles": profile_reading.BENCHMARK,
    "fleet": fleet_reports.BENCHMARK,
    "alarms": false_alarms.BENCHMARK,
    "detection": fault_detection.BENCHMARK,
    "gate": driver_gate.BENCHMARK,
    "costs": driver_costs.BENCHMARK,
}
BAD_INPUT = 2
CANNOT_START = 4


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run.py", description=__doc__)
    commands = parser.add_subparsers(dest="benchmark", required=True)
    now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    for name, each in BENCHMARKS.items():
        add = commands.add_parser(name, help=each.summary, description=each.summary).add_argument
        out = Path("gputime-results", f"{name}-{now}.json")
        add("--programs", type=Path, default=ROOT / "build" / "bin", metavar="FOLDER")
        add("--out", type=Path, default=out, metavar="JSON", help="where to save the raw results")
        add("--only", nargs="+", choices=each.parts, default=each.parts, help="the parts to run")
        add("--timeout", type=float, default=each.timeout_s, help="seconds for each part")
        add("--render", type=Path, metavar="JSON", help="print a saved run, and measure nothing")
        add("--compact", type=Path, metavar="JSON", help="also save a copy small enough to commit")
        add("--part", nargs=2, help=argparse.SUPPRESS)
        for flag, settings in each.options.items():
            add(flag, **settings)
    options = parser.parse_args(words)
    options.programs = options.programs.resolve()
    return options


def measure(benchmark: Benchmark, options: argparse.Namespace, words: list[str]) -> Json:
    """Saves the raw results after each part, so that a later failure loses nothing."""

    def run_part(part: str) -> list[Json]:
        return rows_from([sys.executable, __file__, *words, "--part", part], options.timeout)

    raw: Json = {"benchmark": options.benchmark, "host": describe_host(), "parts": {}}
    raw |= benchmark.prepare(options, run_part)
    save(raw, options.out)
    for part in options.only:
        start = time.monotonic()
        raw["parts"][part] = run_part(part)
        save(raw, options.out)
        print(f"{part}: {time.monotonic() - start:.1f} s", file=sys.stderr)
    print(f"The raw results are in {options.out}", file=sys.stderr)
    return raw


def load(path: Path, name: str) -> Json:
    raw: Json = json.loads(path.read_text(encoding="utf-8"))
    # Release 0.1.0 did not name the benchmark in a run of `timers`.
    if "parts" not in raw or raw.get("benchmark", "timers") != name:
        raise ValueError("the file holds other data")
    return raw


def main(words: list[str]) -> int:
    options = parse(words)
    name = options.benchmark
    benchmark = BENCHMARKS[name]
    if options.part:
        write_rows(benchmark.rows_of(options.part[0], options), Path(options.part[1]))
        return 0
    try:
        if getattr(options, "make", None):
            fleet_reports.make_fleet(options.make, options.records[0])
            return 0
        raw = load(options.render, name) if options.render else measure(benchmark, options, words)
    except (OSError, ValueError, TypeError) as error:
        about = f"{options.render} is not a saved run of {name}: " if options.render else ""
        print(f"run.py: {about}{error}", file=sys.stderr)
        return BAD_INPUT if options.render else CANNOT_START
    if options.compact:
        save(compact(raw), options.compact)
    results = Results(raw, benchmark.flaws)
    outcomes = list(benchmark.outcomes(results))
    sections = [results.set_up(), *benchmark.tables(results), *conclusion(results, outcomes)]
    print(*sections, sep="\n\n")
    return 0 if outcomes and all(each.verdict == MET for each in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
