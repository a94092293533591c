"""Holds `gputime compare` to its targets for the cost table, on real records."""

import itertools
import json
import shutil
import tempfile
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bench.driver_gate import Gate, Runs, Sides, healthy_runs, prepare, release_of, scaled, splits
from bench.processes import ROOT, Json
from bench.results import Benchmark, Outcome, Results, table, verdict

RECORDINGS = ROOT / "benchmarks/recordings"
POINTER_QUERIES = ["query.pointer.host", "query.pointer.runtime"]
# By the number of runs a side: how much longer a call takes, and how much lower a rate is.
RISES = {1: (0.30, 0.15), 5: (0.15, 0.05)}
INJECTED = {1: ("slow_calls", "slow_copies"), 5: ("slightly_slow_calls", "slightly_slow_copies")}
# The cost of a row has the row's id, but for this one.
COST_OF_ROW = {"graph.launch": "graph.launch.p25"}
EDITED_TRIALS = 10


def unpacked(archive: Path) -> dict[str, list[Json]]:
    """The runs of each folder, in time order."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.unpack_archive(archive, scratch)
        return {
            folder.name: sorted(
                (json.loads(path.read_text()) for path in folder.iterdir()),
                key=lambda run: run["started"],
            )
            for folder in sorted(Path(scratch).iterdir())
        }


def by_card(pattern: str) -> dict[str, dict[str, list[Json]]]:
    return {
        path.name.removesuffix(".tar.xz").removeprefix("costs-"): unpacked(path)
        for path in sorted(RECORDINGS.glob(pattern))
    }


def pairs(runs: Runs) -> list[Sides]:
    return [([old], [new]) for old, new in itertools.permutations(runs, 2)]


def healthy_rows(gate: Gate) -> Iterator[Json]:
    pools = {name: healthy_runs(name) for name in ("shipped", "h100-e", "h200-c")}
    for name, runs in pools.items():
        yield gate.tally(name, [*pairs(runs), *splits(runs)])
    for card, faults in by_card("injected/costs-*").items():
        yield gate.tally(f"{card}, the table alone", pairs(faults["healthy"]))
    for card, drivers in by_card("drivers/*").items():
        yield gate.tally(
            f"{card}, each driver", [two for runs in drivers.values() for two in pairs(runs)]
        )
        pools[card] = drivers["580"]
    for (first, early), (second, late) in itertools.permutations(pools.items(), 2):
        # A NEW of an older release lacks checks, and so cannot pass.
        if early[0]["gpu"]["name"] == late[0]["gpu"]["name"] and release_of(early) <= release_of(
            late
        ):
            trials = [([a], [b]) for a, b in itertools.product(early[:3], late)]
            yield gate.tally(f"{first} to {second}", trials)


def fault_rows(gate: Gate) -> Iterator[Json]:
    for (card, runs), size in itertools.product(by_card("injected/costs-*").items(), INJECTED):
        for fault in INJECTED[size]:
            old, new = (itertools.combinations(runs[each], size) for each in ("healthy", fault))
            row = gate.tally(f"{card}, {size} a side, `{fault}`", itertools.product(old, new))
            yield {
                "case": row["case"],
                "tried": row["comparisons"],
                "caught": row["exit_codes"]["1"],
            }


def driver_rows(gate: Gate) -> Iterator[Json]:
    for (card, runs), new in itertools.product(by_card("drivers/*").items(), ("590", "595")):
        result = gate.compare(runs["580"], runs[new])
        costs = result["gpus"][0]["costs"]
        yield {
            "case": f"{card}, 580 to {new}",
            "exit_code": result["exit_code"],
            "slower": {
                each["id"]: each["change_percent"] for each in costs if each["result"] == "slower"
            },
        }


def rows_in(run: Json) -> Iterator[tuple[str, str]]:
    """Each row of the cost table, with its experiment."""
    for each in run["measurements"]:
        if each["experiment"].startswith("costs/") and each["round"] == 0:
            rows = (key.removesuffix("_ns") for key in each["series"] if key != "host_work_ns")
            yield from ((row, each["experiment"]) for row in rows)


def edited_rows(gate: Gate) -> Iterator[Json]:
    pools = {name: healthy_runs(name) for name in ("shipped", "h100-e")}
    pools |= {card: faults["healthy"] for card, faults in by_card("injected/costs-*").items()}
    for (name, runs), (size, (rise, fall)) in itertools.product(pools.items(), RISES.items()):
        # The two sides are neighbours in time, in either order.
        turned = [runs[start:] + runs[:start] for start in range(len(runs))]
        trials = [(each[:size], each[size : 2 * size]) for each in turned if len(each) >= 2 * size]
        trials = [*trials, *((new, old) for old, new in trials)][:EDITED_TRIALS]
        found: Counter[str] = Counter()
        for row, experiment in rows_in(runs[0]) if trials else ():
            factor = 1 / (1 - fall) if row.startswith("rate.") else 1 + rise
            edited = (
                (old, [scaled(run, experiment, [f"{row}_ns"], factor) for run in new])
                for old, new in trials
            )
            found[row] = gate.tally(row, edited, COST_OF_ROW.get(row, row))["found"]
        if found:
            yield {"case": f"{name}, {size} a side", "trials": len(trials), "found_by_row": found}


PARTS = {
    "healthy": healthy_rows,
    "faults": fault_rows,
    "drivers": driver_rows,
    "edited": edited_rows,
}


def rows_of(part: str, options: Namespace) -> Iterator[Json]:
    return PARTS[part](Gate(options.programs / "gputime"))


def outcomes(results: Results) -> Iterator[Outcome]:
    healthy = results.rows("healthy", "ids")
    total = sum(row["comparisons"] for row in healthy)
    failed, passed = (sum(row["exit_codes"].get(code, 0) for row in healthy) for code in "10")
    for target, count, holds in (
        ("at most 1 in 100 exits 1", failed, failed <= 0.01 * total),
        ("97 in 100 exit 0", passed, passed >= 0.97 * total),
    ):
        yield Outcome(target, "healthy", f"{count} of {total}", verdict(holds, total > 0))
    for row in results.rows("faults", "caught"):
        holds = row["caught"] == row["tried"]
        yield Outcome(
            "all exit 1", row["case"], f"{row['caught']} of {row['tried']}", verdict(holds, True)
        )
    for row in results.rows("drivers", "slower"):
        named = ", ".join(f"`{cost}` {rise:+.0f}%" for cost, rise in row["slower"].items())
        holds = row["exit_code"] == 1 and sorted(row["slower"]) == POINTER_QUERIES
        yield Outcome(
            "exit 1, for the pointer queries alone",
            row["case"],
            named or "none",
            verdict(holds, True),
        )
    for row in results.rows("edited", "found_by_row"):
        counts = row["found_by_row"].values()
        sure = sum(count >= 0.9 * row["trials"] for count in counts)
        figure = f"{sure} of {len(counts)} rows"
        yield Outcome(
            "any one row is found 9 times in 10",
            row["case"],
            figure,
            verdict(sure == len(counts), True),
        )
    yield from (Outcome("all are measured", part) for part in PARTS if results.problems(part))


def tables(results: Results) -> Iterator[str]:
    cases = results.rows("edited", "found_by_row")

    def share(case: Json, family: str) -> str:
        counts = [
            count for row, count in case["found_by_row"].items() if row.split(".")[0] == family
        ]
        return f"{sum(counts) / len(counts) / case['trials']:.0%}" if counts else "-"

    families = sorted({row.split(".")[0] for case in cases for row in case["found_by_row"]})
    yield table(
        "One slower row",
        "How often the edited row gave exit 1.",
        ["Rows", *(case["case"] for case in cases)],
        ([f"`{family}.*`", *(share(case, family) for case in cases)] for family in families),
    )


BENCHMARK = Benchmark(
    summary="Shows which changes of the cost table `gputime compare` finds. Needs no GPU.",
    parts=tuple(PARTS),
    timeout_s=3600,
    prepare=prepare,
    rows_of=rows_of,
    outcomes=outcomes,
    tables=tables,
)
