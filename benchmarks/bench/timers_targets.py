"""The targets of the benchmark `timers`. All times are in ns, unless their name says otherwise."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median, quantiles

from bench.processes import Json
from bench.results import Outcome, Results, median_of, verdict
from bench.timers_parts import BARE, BARE_KERNELS, CALLS, TIMERS

SPIN_ERROR_NS = 100
OTHER_ERROR_NS = 400
OTHER_ERROR_SHARE = 0.005
COVERAGE = 0.95
BARE_DIFFERENCE_NS = 100
TIMERS_S = 5

# The readings of these methods include time spent on the host.
HOST_METHODS = ("host", "host_synced", "events")


@dataclass(frozen=True)
class Estimate:
    """One calibrated time, and the median witness of the same launches."""

    kernel: str
    witness: float
    time: float
    uncertainty: float
    resolved: bool

    @property
    def error(self) -> float:
        return self.time - self.witness


def flaws(row: Json) -> list[str]:
    timings = row.get("methods", {})
    found = [f"{name}: {each['problem']}" for name, each in timings.items() if each["problem"]]
    return found + ([f"{row['kernel']}: no calibrated time"] if row.get("best") == "" else [])


def is_complete(results: Results, part: str, kernels: Iterable[str]) -> bool:
    measured = {row["kernel"] for row in results.rows(part, "kernel")}
    return not results.problems(part) and measured.issuperset(kernels)


def estimates(results: Results, part: str, method: str | None = None) -> list[Estimate]:
    """Without a `method`, takes the method that the library recommended in each call."""
    found = []
    for row in results.rows(part, "methods"):
        timing = row["methods"].get(method or row["best"], {})
        if calibrated := timing.get("calibrated"):
            figures = (calibrated[key] for key in ("time_ns", "uncertainty_ns", "resolved"))
            found.append(Estimate(row["kernel"], median_of(timing["witnesses_ns"]), *figures))
    return found


def witness(results: Results, kernel: str) -> float | None:
    """The kernel's duration: its median witness over all parts."""
    everything = (each for part in CALLS for each in estimates(results, part))
    found = [each.witness for each in everything if each.kernel == kernel]
    return median(found) if found else None


def is_spin(kernel: str) -> bool:
    return kernel.startswith("spin_")


def error_share(estimate: Estimate, spin_error_ns: float) -> float:
    """The error, as a share of the error that the kernel is allowed."""
    other = max(OTHER_ERROR_NS, OTHER_ERROR_SHARE * estimate.witness)
    return abs(estimate.error) / (spin_error_ns if is_spin(estimate.kernel) else other)


def covered(found: Sequence[Estimate]) -> int:
    return sum(abs(each.error) <= each.uncertainty for each in found)


def accuracy(results: Results, part: str, spins: bool) -> Outcome:
    allowed = SPIN_ERROR_NS
    target = f"spins within {allowed / 1e3} µs" if spins else "other kernels within 0.4 µs or 0.5%"
    if not (found := [each for each in estimates(results, part) if is_spin(each.kernel) == spins]):
        return Outcome(target, part)
    worst = max(found, key=lambda each: error_share(each, allowed))
    figure = f"worst of {len(found)}: {worst.error / 1e3:+.3f} µs on {worst.kernel}"
    complete = is_complete(results, part, results.raw["kernels"])
    return Outcome(target, part, figure, verdict(error_share(worst, allowed) <= 1, complete))


def coverage(results: Results, part: str) -> Outcome:
    target = "the 99% uncertainty covers 95% of errors"
    if not (found := estimates(results, part)):
        return Outcome(target, part)
    holds = covered(found) >= COVERAGE * len(found)
    complete = is_complete(results, part, results.raw["kernels"])
    return Outcome(target, part, f"{covered(found)} of {len(found)}", verdict(holds, complete))


def too_short(results: Results) -> Outcome:
    target, case = "an empty kernel is reported as too short; no time is negative", "all calls"
    found = [each for part in CALLS for each in estimates(results, part)]
    if not (empty := [each for each in found if each.kernel == "empty"]):
        return Outcome(target, case)
    said = sum(not each.resolved for each in empty)
    least = min(each.time for each in found)
    figure = f"too short in {said} of {len(empty)}; smallest time {least / 1e3:.3f} µs"
    complete = all(is_complete(results, part, ["empty"]) for part in CALLS)
    return Outcome(target, case, figure, verdict(said == len(empty) and least >= 0, complete))


def as_bare(results: Results, part: str, method: str) -> Outcome:
    """Compares median raw readings. The spread holds 19 in 20 of the bare loop's readings."""
    target = f"within {'the spread' if method in HOST_METHODS else '0.1 µs'} of a bare loop"
    kernels = [each.name for each in BARE_KERNELS]
    cases = []
    for kernel in kernels:
        if rounds := [row["pairs"][method] for row in results.rows(part, "pairs", kernel=kernel)]:
            library = median(reading for each in rounds for reading in each["library_ns"])
            bare = [reading for each in rounds for reading in each["bare_ns"]]
            middle = median(bare)
            spread = quantiles([abs(each - middle) for each in bare], n=20, method="inclusive")[-1]
            allowed = spread if method in HOST_METHODS else BARE_DIFFERENCE_NS
            cases.append((library - middle, allowed, kernel))
    if not cases:
        return Outcome(target, method)
    difference, allowed, kernel = max(cases, key=lambda case: abs(case[0]) - case[1])
    figure = f"worst: {difference / 1e3:+.3f} µs on {kernel}, with ±{allowed / 1e3:.3f} allowed"
    complete = is_complete(results, part, kernels)
    return Outcome(target, method, figure, verdict(abs(difference) <= allowed, complete))


def timers_command(results: Results) -> Outcome:
    target, case = "at most 5 s", "gputime timers"
    if not (walls := [row["wall_s"] for row in results.rows(TIMERS, "wall_s")]):
        return Outcome(target, case)
    figure = f"worst of {len(walls)}: {max(walls):.2f} s"
    holds = max(walls) <= TIMERS_S
    return Outcome(target, case, figure, verdict(holds, not results.problems(TIMERS)))


def outcomes(results: Results) -> Iterator[Outcome]:
    for spins in (True, False):
        yield from (accuracy(results, part, spins) for part in CALLS)
    yield too_short(results)
    yield from (coverage(results, part) for part in CALLS)
    for part, methods in BARE.items():
        yield from (as_bare(results, part, method) for method in methods)
    yield timers_command(results)
