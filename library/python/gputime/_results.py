"""What `measure`, `rank` and `audit` return: typed views of the library's JSON report."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from gputime._native import Error, Result

Cache = Literal["warm", "flushed"]
Regime = Literal["burst", "sustained"]
Verdict = Literal["faster", "slower", "same", "unclear"]


@dataclass(frozen=True)
class Notice:
    """Something that changes what the time means."""

    kind: str
    message: str


@dataclass(frozen=True)
class Ratio:
    """One time divided by another, with its interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class MethodTiming:
    """What one method gave. `problem` says why it has no samples."""

    median_us: float | None
    time_us: float | None
    uncertainty_us: float | None
    problem: str


def _in_us(figures: Mapping[str, Any], key: str) -> float | None:
    return float(figures[key]) / 1e3 if key in figures else None


class _Reported:
    def __init__(self, result: Result) -> None:
        self._result = result

    def __str__(self) -> str:
        return self.render().rstrip()

    def render(self, format: str = "text") -> str:
        """The report in any format of `gputime report`, such as "markdown" or "html"."""
        return self._result.render(format)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Writes a record for `gputime report` and `gputime compare`, and returns its path."""
        return self._result.save(folder)


class Timing(_Reported):
    """The time of one work. `time_us` is None if no method could time it; the notices say why."""

    def __init__(self, result: Result, kernel: Mapping[str, Any]) -> None:
        super().__init__(result)
        self.name: str = kernel["name"]
        self.cache: Cache = kernel["cache"]
        self.regime: Regime = kernel["regime"]
        self.methods: dict[str, MethodTiming] = {
            each["method"]: MethodTiming(
                _in_us(each, "median_ns"),
                _in_us(each.get("calibrated", {}), "time_ns"),
                _in_us(each.get("calibrated", {}), "uncertainty_ns"),
                each.get("problem", ""),
            )
            for each in kernel["methods"]
        }
        self.method: str | None = kernel["best"]
        best = self.methods.get(kernel["best"])
        self.time_us: float | None = best.time_us if best else None
        self.uncertainty_us: float | None = best.uncertainty_us if best else None
        self.first_call_us: float = kernel["first_call_ns"] / 1e3
        self.sm_clock_mhz: float | None = kernel["sm_clock_mhz"]
        self.bytes_per_s: float | None = kernel["bytes_per_s"]
        self.operations_per_s: float | None = kernel["operations_per_s"]
        self.notices = [Notice(each["kind"], each["message"]) for each in kernel["notices"]]

    @property
    def samples_us(self) -> list[float]:
        """The best method's readings minus its offset. Raises Error if there is no time."""
        return self._result.samples_us()

    def __repr__(self) -> str:
        time = "no time"
        if self.time_us is not None:
            time = f"{self.time_us:.3f} ± {self.uncertainty_us:.3f} µs"
        kinds = "".join(f", {notice.kind}" for notice in self.notices)
        return f"<gputime.Timing {self.name!r}: {time}{kinds}>"


class Ranking(_Reported):
    """Candidates in their order. `ranking["name"]` is the Timing of one."""

    def __init__(self, result: Result, report: Mapping[str, Any]) -> None:
        super().__init__(result)
        (ranking,) = report["rankings"]
        self.name: str = ranking["name"]
        self.candidates: dict[str, Timing] = {
            kernel["name"]: Timing(result.kernel(place), kernel)
            for place, kernel in enumerate(report["kernels"])
        }
        self.winner: str | None = ranking["winner"]
        self.method: str | None = ranking["method"]
        self.rounds: int = ranking["rounds"]
        self.margin: float = ranking["margin"]
        self._pairs = {(each["candidate"], each["other"]): each for each in ranking["pairs"]}
        itself = {"verdict": "same", "ratio": {"value": 1.0, "low": 1.0, "high": 1.0}}
        self._pairs |= {(name, name): itself for name in self.candidates}

    def __getitem__(self, name: str) -> Timing:
        if name not in self.candidates:
            raise KeyError(f"no candidate is named {name!r}; there are {list(self.candidates)}")
        return self.candidates[name]

    def verdict(self, candidate: str, other: str) -> Verdict:
        """What `candidate` is, compared with `other`."""
        verdict: Verdict = self._pairs[self[candidate].name, self[other].name]["verdict"]
        return verdict

    def ratio(self, candidate: str, other: str) -> Ratio:
        """The time of `candidate` over that of `other`. Raises Error if either has none."""
        pair = self._pairs[self[candidate].name, self[other].name]
        if pair["ratio"] is None:
            raise Error(pair["remark"])
        return Ratio(
            **{key: math.inf if end is None else end for key, end in pair["ratio"].items()}
        )

    def __repr__(self) -> str:
        return f"<gputime.Ranking {list(self.candidates)}, winner {self.winner!r}>"


class ScoreCard(_Reported):
    """What an audit found. Its repr is one line, which starts with the first problem."""

    def __init__(self, result: Result, report: Mapping[str, Any]) -> None:
        super().__init__(result)
        (timer,) = report["timers"]
        self.name: str = timer["name"]
        self.exit_code: int = report["exit_code"]
        self.passed: bool = self.exit_code == 0
        self.summary: str = timer["summary"]
        self.verdicts: dict[str, str] = {each["id"]: each["verdict"] for each in timer["checks"]}
        self.description: list[str] = timer["description"]
        self.habits: dict[str, float | str | None] = timer["habits"]
        self.blind_spots: list[str] = timer["blind_spots"]
        self._status: str = timer["status"]

    def __bool__(self) -> bool:
        """Otherwise `assert gputime.audit(timer)` could never fail."""
        return self.passed

    def __repr__(self) -> str:
        return f"<gputime.ScoreCard {self.name!r}: {self._status}, {self.summary}>"
