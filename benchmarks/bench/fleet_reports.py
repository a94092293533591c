"""Times `gputime report` and `gputime compare` on synthetic fleets, on two cores."""

import json
import os
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from bench.processes import ROOT, Json, cost_of, require_built
from bench.results import Benchmark, Outcome, Results, RunPart, table, verdict

RECORDINGS = ROOT / "ctest" / "recordings"
GPUS_PER_HOST = 8
CORES = 2
MOST_REPEATS = 10
TARGET_RECORDS = 2000
TARGET_S = 30
TARGET_MB = 500
TARGET_COMPARE_S = 20
# How much longer a record may take in a larger fleet.
TARGET_GROWTH = 1.1
# Each part is a command, with the exit code that its fleets must give.
EXIT_CODES = {"report": 1, "compare": 0}


class Template:
    """A recording whose head can be rewritten without parsing its samples again."""

    def __init__(self, path: Path) -> None:
        self.head = json.loads(path.read_text(encoding="utf-8"))
        self.measurements = json.dumps(self.head.pop("measurements"), separators=(",", ":"))

    def text(self, host: str, number: int) -> str:
        self.head["host"]["name"] = host
        self.head["gpu"]["index"] = number % GPUS_PER_HOST
        self.head["gpu"]["uuid"] = f"GPU-00000000-0000-0000-0000-{number:012x}"
        self.head["visible_gpus"] = GPUS_PER_HOST
        return f'{json.dumps(self.head)[:-1]}, "measurements": {self.measurements}}}\n'


def make_fleet(folder: Path, count: int, failures: bool = True, shift: int = 0) -> None:
    """Another `shift` gives each GPU another of the healthy recordings."""
    healthy = [Template(path) for path in sorted(RECORDINGS.glob("healthy/quick-*"))]
    faulty = Template(RECORDINGS / "faulty" / "cuda-launch-blocking.gputime.json")
    folder.mkdir(parents=True)
    for number in range(count):
        node = number // GPUS_PER_HOST
        host = f"synthetic{node:04}"
        fails = failures and node % 50 == 0
        template = faulty if fails else healthy[(number + shift) % len(healthy)]
        path = folder / f"{host}-gpu{number % GPUS_PER_HOST}.gputime.json"
        path.write_text(template.text(host, number), encoding="utf-8")


def program(options: Namespace) -> str:
    return str(options.gputime or options.programs / "gputime")


def prepare(options: Namespace, _: RunPart) -> Json:
    require_built(program(options), "gputime_cli")
    return {}


def rows_of(part: str, options: Namespace) -> Iterator[Json]:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    report = part == "report"
    for count in options.records if report else options.records[:1]:
        with tempfile.TemporaryDirectory() as scratch:
            output = Path(scratch, "output")
            fleets = [Path(scratch, name) for name in (["records"] if report else ["old", "new"])]
            for shift, fleet in enumerate(fleets):
                make_fleet(fleet, count, failures=report, shift=shift)
            # Finish writing the input, so that the first run has the machine to itself.
            os.sync()
            for name in options.formats:
                command = [program(options), part, *fleets, "--format", name, "-o", output]
                # A machine's speed drifts, so a small fleet is timed for as long as the largest.
                repeats = min(MOST_REPEATS, max(options.records) // count) if report else 3
                costs = sorted(
                    (cost_of(command) for _ in range(repeats)), key=lambda each: each.wall_s
                )
                cost = costs[repeats // 2]
                if cost.status != EXIT_CODES[part]:
                    yield {"problem": f"gputime exited {cost.status}, not {EXIT_CODES[part]}"}
                    continue
                about = {"records": count, "format": name, "output_mb": output.stat().st_size / 1e6}
                yield {**about, **asdict(cost)}


def outcomes(results: Results) -> Iterator[Outcome]:
    """The time may grow in proportion to the fleet. Only the smaller fleets have a memory target."""
    complete = not any(results.problems(part) for part in results.raw["parts"])
    if not (rows := results.rows("report", "records")):
        yield Outcome(f"at most {TARGET_S} s and {TARGET_MB} MB", "report")
    for row in rows:
        allowed_s = TARGET_S * max(1, row["records"] / TARGET_RECORDS)
        small = row["records"] <= TARGET_RECORDS
        holds = row["wall_s"] <= allowed_s and (row["peak_mb"] <= TARGET_MB or not small)
        yield Outcome(
            f"at most {allowed_s:g} s" + (f" and {TARGET_MB} MB" if small else ""),
            f"report, {row['records']:,} records, {row['format']}",
            f"{row['wall_s']:.1f} s, {row['peak_mb']:.0f} MB",
            verdict(holds, complete),
        )
        first = results.rows("report", "records", format=row["format"])[0]
        if (size := row["records"] / first["records"]) > 1:
            growth = row["wall_s"] / first["wall_s"]
            yield Outcome(
                f"at most {TARGET_GROWTH * size:.3g} times as long",
                f"report, {row['records']:,} against {first['records']:,} records, {row['format']}",
                f"{growth:.1f} times",
                verdict(growth <= TARGET_GROWTH * size, complete),
            )
    for row in results.rows("compare", "records"):
        allowed_s = TARGET_COMPARE_S * max(1, row["records"] / TARGET_RECORDS)
        yield Outcome(
            f"at most {allowed_s:g} s",
            f"compare, {row['records']:,} records a side, {row['format']}",
            f"{row['wall_s']:.1f} s",
            verdict(row["wall_s"] <= allowed_s, complete),
        )


def tables(results: Results) -> Iterator[str]:
    styles = {"records": ",", "format": "", "wall_s": ".1f", "cpu_s": ".1f", "peak_mb": ".0f"}
    yield table(
        "Time and memory",
        f"On {CORES} cores. `compare` reads two folders, each with this many records. "
        "Each row but the largest report's is the median of several runs.",
        ["Command", "Records", "Format", "Wall, s", "CPU, s", "Peak, MB", "Output, MB"],
        (
            [part, *(format(row[key], styles[key]) for key in styles), f"{row['output_mb']:.2f}"]
            for part in EXIT_CODES
            for row in results.rows(part, "records")
        ),
    )


BENCHMARK = Benchmark(
    summary="Times `gputime report` and `gputime compare` on synthetic fleets. Needs no GPU.",
    parts=tuple(EXIT_CODES),
    timeout_s=3600,
    prepare=prepare,
    rows_of=rows_of,
    outcomes=outcomes,
    tables=tables,
    options={
        "--records": {"type": int, "nargs": "+", "default": [TARGET_RECORDS]},
        "--formats": {"nargs": "+", "default": ["html", "json", "csv"]},
        "--gputime": {"help": "the program to time, if it is not in --programs"},
        "--make": {"type": Path, "metavar": "FOLDER", "help": "only write the first fleet there"},
    },
)
