"""Figures from the raw rows of a run. All times are in ns, unless named otherwise."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median, quantiles

from common.processes import Json

from timer_bench.parts import CALLS
from timer_bench.peers import PEERS


@dataclass(frozen=True)
class Estimate:
    """One calibrated time, beside the truth."""

    kernel: str
    time: float
    uncertainty: float
    resolved: bool
    witness: float

    @property
    def error(self) -> float:
        return self.time - self.witness


@dataclass(frozen=True)
class Pair:
    """The medians of the library's readings and of a bare loop's."""

    library: float
    bare: float
    # Holds 19 of the bare loop's readings in 20, either way from their median.
    spread: float


class Results:
    def __init__(self, raw: Json) -> None:
        self.raw = raw
        self.kernels: list[str] = raw["kernels"]

    def rows(self, part: str, having: str, kernel: str | None = None) -> list[Json]:
        rows = self.raw["parts"].get(part, [])
        return [row for row in rows if having in row and kernel in (None, row.get("kernel"))]

    def values(self, part: str, key: str, kernel: str | None = None) -> list[float]:
        return [row[key] for row in self.rows(part, key, kernel)]

    def problems(self, part: str) -> list[str]:
        if part not in self.raw["parts"]:
            return ["it was not run"]
        found = [row["problem"] for row in self.rows(part, "problem")]
        for row in self.rows(part, "methods"):
            timings = row["methods"].items()
            found += [f"{name}: {each['problem']}" for name, each in timings if each["problem"]]
            if not row["best"]:
                found.append(f"{row['kernel']}: no calibrated time")
        return list(dict.fromkeys(found))

    def is_whole(self, part: str, kernels: Iterable[str] = ()) -> bool:
        return not self.problems(part) and all(self.rows(part, "kernel", each) for each in kernels)

    def estimates(self, part: str, method: str | None = None) -> list[Estimate]:
        """Of the method that the library says to believe, unless one is given."""
        found = []
        for row in self.rows(part, "methods"):
            timing = row["methods"].get(method or row["best"], {})
            if calibrated := timing.get("calibrated"):
                found.append(
                    Estimate(
                        row["kernel"],
                        calibrated["time_ns"],
                        calibrated["uncertainty_ns"],
                        calibrated["resolved"],
                        median(timing["witnesses_ns"]),
                    )
                )
        return found

    def peer_errors(self, part: str, kernel: str) -> list[float]:
        rows = self.rows(part, "readings_ns", kernel)
        return [median(row["readings_ns"]) - median(row["witnesses_ns"]) for row in rows]

    def witness(self, kernel: str) -> float | None:
        """Over all parts, to say how long the kernel is."""
        rows = [row for part in PEERS for row in self.rows(part, "witnesses_ns", kernel)]
        found = [median(row["witnesses_ns"]) for row in rows] + [
            each.witness for part in CALLS for each in self.estimates(part) if each.kernel == kernel
        ]
        return median(found) if found else None

    def pair(self, part: str, method: str, kernel: str) -> Pair | None:
        rounds = [row["pairs"][method] for row in self.rows(part, "pairs", kernel)]
        if not rounds:
            return None
        library = [reading for each in rounds for reading in each["library_ns"]]
        bare = [reading for each in rounds for reading in each["bare_ns"]]
        middle = median(bare)
        spread = quantiles([abs(each - middle) for each in bare], n=20, method="inclusive")[-1]
        return Pair(median(library), middle, spread)
