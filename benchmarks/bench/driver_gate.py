"""Shows what `gputime compare` finds in real records, as they are and with a change edited in."""

import itertools
import json
import random
import shutil
import subprocess
import tempfile
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.false_alarms import POOLS, quick_runs
from bench.processes import ROOT, Json, require_built
from bench.results import Benchmark, Outcome, Results, RunPart, table, verdict

INJECTED = ROOT / "benchmarks/recordings/injected/slower-launches.tar.xz"
LONG_KERNELS = ("scale", "attention", "lattice_serial", "lattice_parallel")
KERNELS = (*LONG_KERNELS, "fill_direct", "fill_closure", "norm", "burst")
KERNEL_SERIES = ("witness_ns", "witness_cycles", "reading_ns", "synced_ns", "events_ns", "cupti_ns")
FLEET_GPUS = 100
TRIALS = 200
SEED = 1

Runs = Sequence[Json]
Sides = tuple[Runs, Runs]


@dataclass(frozen=True)
class Gate:
    program: Path

    def compare(self, old: Runs, new: Runs) -> Json:
        with tempfile.TemporaryDirectory() as scratch:
            for side, runs in (("old", old), ("new", new)):
                Path(scratch, side).mkdir()
                for number, run in enumerate(runs):
                    Path(scratch, side, f"{number}.gputime.json").write_text(json.dumps(run))
            # Only two files are compared if they are of different cards.
            ending = "/0.gputime.json" if len(old) == len(new) == 1 else ""
            sides = ["old" + ending, "new" + ending]
            command = [str(self.program), "compare", *sides, "--format", "json"]
            done = subprocess.run(command, cwd=scratch, capture_output=True, check=False)
        result: Json = json.loads(done.stdout)
        return result

    def tally(self, case: str, trials: Iterable[Sides], cost: str | None = None) -> Json:
        """With a cost, also counts the comparisons in which that cost gave exit 1."""
        with ThreadPoolExecutor(2) as threads:
            results = list(threads.map(lambda sides: self.compare(*sides), trials))
        row = {
            "case": case,
            "comparisons": len(results),
            "exit_codes": Counter(str(each["exit_code"]) for each in results),
        }
        concerns = [
            {
                (concern["status"], concern["message"].split(":")[0])
                for gpu in each["gpus"]
                for concern in gpu["concerns"]
            }
            for each in results
        ]
        if cost is None:
            return row | {"ids": Counter(name for each in concerns for _, name in each)}
        return row | {"found": sum(("fail", cost) in each for each in concerns)}


def healthy_runs(pool: str) -> list[Json]:
    """In time order. A run that does not pass its own checks cannot pass as NEW, and is left out."""
    with tempfile.TemporaryDirectory() as scratch:
        paths = quick_runs(POOLS[pool], Path(scratch))
        runs = [json.loads(path.read_text()) for path in paths if "inconclusive" not in path.name]
    return sorted(runs, key=lambda run: run["started"])


def scaled(run: Json, experiment: str, keys: Sequence[str], factor: float) -> Json:
    """A synthetic copy, with these series of the experiments that end so made longer."""

    def edit(measurement: Json) -> Json:
        if not measurement["experiment"].endswith(experiment):
            return measurement
        series = {
            key: [round(each * factor) for each in samples] if key in keys else samples
            for key, samples in measurement.get("series", {}).items()
        }
        return measurement | {"series": series}

    return run | {"measurements": [edit(each) for each in run["measurements"]]}


def slower_kernel(run: Json, kernel: str, rise: float) -> Json:
    return scaled(run, f"/{kernel}", KERNEL_SERIES, 1 + rise)


def slower_launches(run: Json, factor: float) -> Json:
    return scaled(run, "launches", ("launch_ns",), factor)


def as_gpu(run: Json, number: int) -> Json:
    uuid = f"GPU-00000000-0000-0000-0000-{number:012x}"
    return run | {
        "host": run["host"] | {"name": f"synthetic{number:03}"},
        "gpu": run["gpu"] | {"uuid": uuid},
    }


def as_one_gpu(runs: Runs) -> Runs:
    return [as_gpu(run, 0) for run in runs]


def release_of(runs: Runs) -> int:
    return int(runs[0]["catalogue_version"])


def splits(runs: Runs) -> Iterator[Sides]:
    """Every stretch of 2, 3 or 5 runs against the next, and all before each run against the rest."""
    for size in (2, 3, 5):
        for start in range(len(runs) - 2 * size + 1):
            yield runs[start : start + size], runs[start + size : start + 2 * size]
    for cut in range(1, len(runs)):
        yield runs[:cut], runs[cut:]


def drawn(pools: Sequence[Runs], size: int, chance: random.Random) -> Iterator[Sides]:
    """Each trial takes its runs from one pool, and gives the earlier ones to OLD."""
    large = [runs for runs in pools if len(runs) >= 2 * size]
    for runs in itertools.islice(itertools.cycle(large), TRIALS):
        chosen = [runs[index] for index in sorted(chance.sample(range(len(runs)), 2 * size))]
        yield chosen[:size], chosen[size:]


def fleets(runs: Runs, rise: float, chance: random.Random) -> Sides:
    """OLD is from the earlier half of the runs. Each GPU's launches have a bias of up to 20%."""
    half = len(runs) // 2
    biases = [chance.uniform(0.8, 1.2) for _ in range(FLEET_GPUS)]
    old, new = (
        [
            as_gpu(slower_launches(chance.choice(source), bias * factor), number)
            for number, bias in enumerate(biases)
        ]
        for source, factor in ((runs[:half], 1), (runs[half:], 1 + rise))
    )
    return old, new


def healthy_rows(gate: Gate, pools: dict[str, list[Json]]) -> Iterator[Json]:
    for name, runs in pools.items():
        pairs = (([old], [new]) for old, new in itertools.permutations(runs, 2))
        yield gate.tally(f"{name}: pairs", pairs)
        yield gate.tally(f"{name}: splits", splits(runs))
    for (first, early), (second, late) in itertools.combinations(pools.items(), 2):
        if early[0]["gpu"]["name"] == late[0]["gpu"]["name"]:
            trials: list[Sides] = [([a], [b]) for a, b in zip(early, late, strict=False)]
            # Records of release 0.1.0 do not tell their card. One card is the stricter test.
            if 1 in (release_of(early), release_of(late)):
                trials.append((early, late))
                trials = [(as_one_gpu(old), as_one_gpu(new)) for old, new in trials]
            trials += [(new, old) for old, new in trials]
            # A NEW of an older release lacks checks, and so cannot pass.
            trials = [(old, new) for old, new in trials if release_of(old) <= release_of(new)]
            yield gate.tally(f"{first} and {second}", trials)


def kernel_rows(gate: Gate, pools: Sequence[Runs]) -> Iterator[Json]:
    chance = random.Random(SEED)
    for size, rise, kernels in (
        (1, 0.03, LONG_KERNELS),
        (1, 0.1, KERNELS),
        (5, 0.02, LONG_KERNELS),
    ):
        for kernel in kernels:
            trials = (
                (old, [slower_kernel(run, kernel, rise) for run in new])
                for old, new in drawn(pools, size, chance)
            )
            case = f"{size} a side, `{kernel}` {rise:+.0%}"
            yield gate.tally(case, trials, f"kernel.{kernel}")


def launch_rows(gate: Gate, pools: dict[str, list[Json]]) -> Iterator[Json]:
    chance = random.Random(SEED)
    with tempfile.TemporaryDirectory() as scratch:
        shutil.unpack_archive(INJECTED, scratch)
        old, new = (
            [json.loads(path.read_text()) for path in sorted(Path(scratch, side).iterdir())]
            for side in ("old", "new")
        )
    yield gate.tally("5 a side, launches +25%, injected", [(old, new)], "launch.p10")
    # Only records with host work can show so small a rise.
    current = [runs for runs in pools.values() if release_of(runs) > 1]
    trials: Iterable[Sides] = (
        (old, [slower_launches(run, 1.25) for run in new]) for old, new in drawn(current, 5, chance)
    )
    yield gate.tally("5 a side, launches +25%", trials, "launch.p10")
    for rise, cost, what in ((0.1, "launch.p10", "launches +10%"), (0.0, None, "unchanged")):
        trials = (fleets(runs, rise, chance) for runs in current for _ in range(3))
        yield gate.tally(f"{FLEET_GPUS} GPUs a side, {what}", trials, cost)


def prepare(options: Namespace, _: RunPart) -> Json:
    require_built(options.programs / "gputime", "gputime_cli")
    return {}


def rows_of(part: str, options: Namespace) -> Iterator[Json]:
    gate = Gate(options.programs / "gputime")
    pools = {name: healthy_runs(name) for name in POOLS}
    if part == "kernels":
        return kernel_rows(gate, list(pools.values()))
    return healthy_rows(gate, pools) if part == "healthy" else launch_rows(gate, pools)


def rows_with(key: str, results: Results) -> list[Json]:
    return [row for part in results.raw["parts"] for row in results.rows(part, key)]


def outcomes(results: Results) -> Iterator[Outcome]:
    healthy = rows_with("ids", results)
    total = sum(row["comparisons"] for row in healthy)
    complete = total > 0 and not results.problems("healthy")
    failed, passed = (sum(row["exit_codes"].get(code, 0) for row in healthy) for code in "10")
    for target, count, holds in (
        ("none exits 1", failed, failed == 0),
        ("99 in 100 exit 0", passed, passed >= 0.99 * total),
    ):
        yield Outcome(target, "healthy", f"{count:,} of {total:,}", verdict(holds, complete))
    for row in rows_with("found", results):
        found, tried = row["found"], row["comparisons"]
        yield Outcome(
            "all exit 1", row["case"], f"{found} of {tried}", verdict(found == tried, tried > 0)
        )
    for part in ("kernels", "launches"):
        if results.problems(part):
            yield Outcome("all exit 1", part)


def tables(results: Results) -> Iterator[str]:
    yield table(
        "Healthy runs",
        "Two pools are compared as a whole and run by run, with NEW of the same or a later release.",
        ["Runs", "Comparisons", "Exit 0", "Exit 1", "Checks and costs that did not pass"],
        (
            [
                row["case"],
                row["comparisons"],
                *(row["exit_codes"].get(code, 0) for code in "01"),
                ", ".join(f"`{name}` ×{count}" for name, count in row["ids"].items()) or "-",
            ]
            for row in rows_with("ids", results)
        ),
    )


BENCHMARK = Benchmark(
    summary="Shows which changes `gputime compare` finds, and its false alarms. Needs no GPU.",
    parts=("healthy", "kernels", "launches"),
    timeout_s=3600,
    prepare=prepare,
    rows_of=rows_of,
    outcomes=outcomes,
    tables=tables,
)
