"""The benchmark `library`: its targets, its tables, and its declaration."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import median

from bench import library_parts
from bench.library_parts import CALLS_FOR_LEAKS, QUICK_SPINS_NS, ROUNDS, SETTINGS, TRIALS
from bench.processes import Json
from bench.results import Benchmark, Outcome, Results, table, verdict
from bench.timers_targets import SPIN_ERROR_NS
from bench.varied_kernels import HELD_OUT, TUNED

# The allocator's pools grow by this much without a leak. It is 4 KiB for each call.
HOST_GROWTH_MIB = 4


def error_of(row: Json) -> float:
    return float(row["time_us"] - row["witness_us"])


def is_whole(results: Results, part: str, rows: Sequence[Json], expected: int) -> bool:
    return len(rows) == expected and not results.problems(part)


def on_varied_kernels(results: Results, setting: str) -> Iterator[Outcome]:
    every = results.rows("varied", "time_us", setting=setting)
    rows = [row for row in every if row["kernel"] in HELD_OUT]
    whole = is_whole(results, "varied", rows, ROUNDS * len(HELD_OUT))
    covered = sum(abs(error_of(row)) <= row["uncertainty_us"] for row in rows)
    holds = covered >= 0.95 * len(rows)
    target = "the uncertainty covers 95% of errors on held-out kernels"
    yield Outcome(target, setting, f"{covered} of {len(rows)}", verdict(holds, whole))
    if setting == "default":
        narrow = sum(row["uncertainty_us"] <= max(0.5, 0.05 * row["time_us"]) for row in every)
        figure, holds = f"{narrow} of {len(every)}", narrow == len(every)
        yield Outcome(
            "the uncertainty is at most 0.5 µs or 5%", setting, figure, verdict(holds, whole)
        )


def on_spins(results: Results, timer: str, allowed_us: float) -> Iterator[Outcome]:
    rows = results.rows("spins", "time_us", timer=timer)
    whole = is_whole(results, "spins", rows, ROUNDS * len(QUICK_SPINS_NS))
    worst = max(map(error_of, rows), key=abs, default=0)
    figure = f"worst of {len(rows)}: {worst:+.3f} µs"
    holds = abs(worst) <= allowed_us
    yield Outcome(f"spins within {allowed_us} µs", timer, figure, verdict(holds, whole))
    factors = [
        theirs / ours
        for each in QUICK_SPINS_NS
        if (ours := results.median("spins", "wall_s", timer=timer, spin_ns=each))
        and (theirs := results.median("spins", "wall_s", timer="Triton", spin_ns=each))
    ]
    target = "up to 100 µs: 10× sooner than Triton's do_bench"
    if factors:
        yield Outcome(
            target, timer, f"worst: {min(factors):.1f}×", verdict(min(factors) >= 10, whole)
        )
    else:
        yield Outcome(target, timer)


def within(results: Results, part: str, key: str, case: str, truth: str, share: float) -> Outcome:
    target = f"within {share:.0%} of {truth}"
    rows = results.rows(part, "time_us", **{key: case})
    expected = results.median(part, "time_us", **{key: truth})
    if not rows or not expected:
        return Outcome(target, case)
    worst = max((row["time_us"] / expected - 1 for row in rows), key=abs)
    whole = is_whole(results, part, rows, ROUNDS)
    return Outcome(target, case, f"worst: {worst:+.1%}", verdict(abs(worst) <= share, whole))


def repeats(results: Results, regime: str) -> Outcome:
    rows = results.rows("regimes", "time_us", regime=regime)
    agree = [
        abs(one["time_us"] - other["time_us"]) <= one["uncertainty_us"] + other["uncertainty_us"]
        for one, other in combinations(rows, 2)
    ]
    whole = is_whole(results, "regimes", rows, ROUNDS)
    target = "repeated calls agree within their uncertainties"
    return Outcome(
        target, regime, f"{sum(agree)} of {len(agree)} pairs", verdict(all(agree), whole)
    )


def on_rankings(results: Results) -> Iterator[Outcome]:
    case = "1% longer"
    rows = results.rows("rankings", "verdict", case=case)
    found = sum(row["verdict"] == "slower" and row["wall_s"] <= 1 for row in rows)
    holds, whole = len(rows) - found <= 5, is_whole(results, "rankings", rows, TRIALS)
    target = "1% of 10 µs is found within a second in 95 of 100"
    yield Outcome(target, case, f"{found} of {len(rows)}", verdict(holds, whole))
    for case in ("identical", "identical, hungry"):
        rows = results.rows("rankings", "verdict", case=case)
        won = sum(row["verdict"] in ("faster", "slower") for row in rows)
        moved = sum(row["clock_moved"] for row in rows)
        figure = f"{won} of {len(rows)}; the clock moved in {moved}"
        # The hungry case stands for a drifting clock, so it shows nothing if the clock held.
        whole = is_whole(results, "rankings", rows, TRIALS) and (case == "identical" or moved > 0)
        yield Outcome(
            "equals get a winner in at most 1 of 100", case, figure, verdict(won <= 1, whole)
        )


def on_leaks(results: Results) -> Outcome:
    target, case = "nothing leaks", f"{CALLS_FOR_LEAKS:,} calls"
    if len(rows := results.rows("leaks", "stage")) != 2:
        return Outcome(target, case)
    growth = {
        key: rows[1][key] - rows[0][key] for key in ("host_mib", "gpu_mib", "files", "threads")
    }
    figure = ", ".join(f"{key} {value:+.3g}" for key, value in growth.items())
    holds = growth.pop("host_mib") <= HOST_GROWTH_MIB and max(growth.values()) <= 0
    return Outcome(target, case, figure, verdict(holds, not results.problems("leaks")))


def outcomes(results: Results) -> Iterator[Outcome]:
    for setting in SETTINGS:
        yield from on_varied_kernels(results, setting)
    yield from on_spins(results, "measure", SPIN_ERROR_NS / 1e3)
    yield from on_spins(results, "gputime.do_bench", SPIN_ERROR_NS / 1e3)
    for cache in ("flushed", "flushed, persisting"):
        yield within(results, "caches", "cache", cache, "rotated", 0.15)
    yield within(results, "regimes", "regime", "sustained", "loop", 0.03)
    yield from (repeats(results, regime) for regime in ("burst", "sustained"))
    yield from on_rankings(results)
    yield on_leaks(results)


def varied_rows(results: Results) -> Iterator[list[str]]:
    for kernel in TUNED | HELD_OUT:
        if not (every := results.rows("varied", "time_us", kernel=kernel)):
            continue
        cells = [kernel + ("*" if kernel in TUNED else "")]
        cells.append(f"{median(row['witness_us'] for row in every):.2f}")
        for setting in SETTINGS:
            rows = [row for row in every if row["setting"] == setting]
            worst = max(rows, key=lambda row: abs(error_of(row)), default=None)
            cells.append(
                f"{error_of(worst):+.2f} ± {worst['uncertainty_us']:.2f}" if worst else "-"
            )
        yield cells


def tables(results: Results) -> Iterator[str]:
    yield table(
        "Varied kernels",
        "In µs: the worst error of the rounds, with the uncertainty that was stated. The uncertainty\n"
        "was tuned on shapes like those with a star.",
        ["Kernel", "Witness", *SETTINGS],
        varied_rows(results),
    )


BENCHMARK = Benchmark(
    summary="Holds the installed Python package to its targets on the first GPU, beside Triton's "
    "do_bench. It needs PyTorch, and the target varied_kernels.",
    parts=tuple(library_parts.PARTS),
    timeout_s=120,
    prepare=library_parts.prepare,
    rows_of=library_parts.rows_of,
    outcomes=outcomes,
    tables=tables,
)
