"""The benchmark `models`: its targets, its tables, and its declaration."""

import math
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

from bench import library_parts, model_parts
from bench.model_cases import DEEP, HELD_OUT
from bench.processes import Json
from bench.results import Benchmark, Outcome, Results, table, verdict

TIMES = ("time_us", "uncertainty_us", "loop_us", "loop_uncertainty_us", "ours_us", "triton_us")
NO_WINNER = ("same", "unclear")
FIGURES = (*TIMES, "measure_s", "ours_s", "triton_s")


def typical(turns: list[Json]) -> Json:
    """The medians of one case's turns, and of what each turn's timers make of its plain loops."""
    row = {key: median(each[key] for each in turns) for key in FIGURES}
    return row | {
        "case": turns[0]["case"],
        "plain_us": median(mean(each["plain_us"]) for each in turns),
        "error": median(each["loop_us"] / mean(each["plain_us"]) - 1 for each in turns),
        "repeat": median(max(each["plain_us"]) / min(each["plain_us"]) - 1 for each in turns),
    }


def timed_rows(results: Results) -> list[Json]:
    turns: dict[str, list[Json]] = {}
    for row in (row for part in model_parts.PARTS for row in results.rows(part, "plain_us")):
        turns.setdefault(row["case"], []).append(row)
    return [typical(each) for each in turns.values()]


def on_times(row: Json) -> Iterator[Outcome]:
    case, error, repeat = row["case"], row["error"], row["repeat"]
    figure = f"{error:+.1%}; the plain loops differ by {repeat:.1%}"
    yield Outcome(
        "loop_us within 3% of a plain loop", case, figure, verdict(abs(error) <= 0.03, True)
    )
    if repeat <= 0.01:
        share = row["loop_uncertainty_us"] / row["loop_us"]
        yield Outcome(
            "its uncertainty at most 3%", case, f"{share:.1%}", verdict(share <= 0.03, True)
        )
    factor, short = row["triton_s"] / row["ours_s"], row["plain_us"] <= 5000
    target = "do_bench twice as soon as Triton's" if short else "do_bench no later than Triton's"
    yield Outcome(target, case, f"{factor:.1f}×", verdict(factor >= (2 if short else 1), True))


def on_trials(results: Results) -> Iterator[Outcome]:
    # Each target allows so many other outcomes in so many trials, in each case.
    for target, change, key, good, allowed, trials in (
        ("rank finds 5% in 19 of 20", "5% more", "verdict", ("slower",), 1, 20),
        ("equals get a winner in at most 1 of 100", "unchanged", "verdict", NO_WINNER, 1, 100),
        ("compare finds 5% in 19 of 20", "5% more", "exit", (1,), 1, 20),
        ("unchanged work exits 1 in at most 1 of 100", "unchanged", "exit", (0, 3), 1, 100),
        ("unchanged work exits 0 in 95 of 100", "unchanged", "exit", (0,), 5, 100),
    ):
        found = {case: results.rows(case, key, change=change) for case in DEEP}
        counts = {
            case: (sum(row[key] not in good for row in rows), len(rows))
            for case, rows in found.items()
        }
        holds = all(wrong <= allowed * max(total / trials, 1) for wrong, total in counts.values())
        figure = ", ".join(f"{case} {wrong} of {total}" for case, (wrong, total) in counts.items())
        complete = all(total >= trials for _, total in counts.values())
        yield Outcome(target, "each case", f"wrong: {figure}", verdict(holds, complete))


def outcomes(results: Results) -> Iterator[Outcome]:
    for row in timed_rows(results):
        yield from on_times(row)
    yield from on_trials(results)
    rows = results.rows("guest", "after")
    for row in rows[1:]:
        rise = row["graph_us"] / rows[0]["graph_us"] - 1
        figure = f"{rise:+.1%}; eager launches {row['eager_us'] / rows[0]['eager_us'] - 1:+.0%}"
        yield Outcome(
            "a graph stays within 2%", f"after {row['after']}", figure, verdict(rise <= 0.02, True)
        )


def cells_of(row: Json) -> list[str]:
    def shown(value: float, uncertainty: float) -> str:
        digits = 1 - math.floor(math.log10(uncertainty))
        return f"{round(value, digits):,.{max(digits, 0)}f}"

    gpu, loop = row["uncertainty_us"], row["loop_uncertainty_us"]
    return [
        row["case"] + ("*" if row["case"] in HELD_OUT else ""),
        f"{shown(row['time_us'], gpu)} ± {shown(gpu, gpu)}",
        f"{shown(row['loop_us'], loop)} ± {shown(loop, loop)}",
        shown(row["plain_us"], loop),
        shown(row["ours_us"], gpu),
        shown(row["triton_us"], loop),
        *(f"{row[key] * 1e3:,.0f}" for key in ("measure_s", "ours_s", "triton_s")),
    ]


def tables(results: Results) -> Iterator[str]:
    yield table(
        "Times",
        "The times are in µs, and the last three columns say in ms how long each timer took. Each is the\n"
        "median of up to five turns, with a plain loop before and after `measure`. The library was not adjusted on the cases with a star.",
        [
            "Case",
            "time_us",
            "loop_us",
            "Plain loop",
            "do_bench",
            "Triton's",
            "measure",
            "do_bench",
            "Triton's",
        ],
        map(cells_of, timed_rows(results)),
    )
    for row in results.rows("layers", "outcome"):
        yield f"Ranking the three layers took {row['wall_s']:.1f} s, and ended: `{row['outcome']}`"


BENCHMARK = Benchmark(
    summary="Holds measure, rank, do_bench and compare to their targets on real models, beside a "
    "plain loop and Triton's do_bench. It needs PyTorch, Triton, transformers, JAX and CuPy.",
    parts=model_parts.PARTS,
    timeout_s=3600,
    prepare=library_parts.prepare,
    rows_of=model_parts.rows_of,
    outcomes=outcomes,
    tables=tables,
    options={
        "--seconds": {"type": float, "default": 1800, "help": "after which a case ranks no more"},
        "--processes": {"type": int, "default": 8, "help": "whose records compare draws on"},
        "--keep": {"type": Path, "metavar": "FOLDER", "help": "where to keep all records"},
    },
)
