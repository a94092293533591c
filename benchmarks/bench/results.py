"""What all benchmarks share: their declaration, their raw results, verdicts and tables."""

import json
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from bench.processes import Json

MET = "met"
MISSED = "MISSED"
UNKNOWN = "NOT MEASURED"
# The figures use only the median of these series.
SERIES = ("readings_ns", "witnesses_ns")

RunPart = Callable[[str], list[Json]]


@dataclass(frozen=True)
class Outcome:
    target: str
    case: str
    figure: str = "-"
    verdict: str = UNKNOWN


def verdict(holds: bool, complete: bool) -> str:
    """One miss is enough to miss a target, but every measurement is needed to meet it."""
    if not holds:
        return MISSED
    return MET if complete else UNKNOWN


@dataclass(frozen=True)
class Results:
    """The rows that each part of a run gave. `flaws` says why a row cannot be trusted."""

    raw: Json
    flaws: Callable[[Json], list[str]]

    def rows(self, part: str, having: str, **wanted: object) -> list[Json]:
        rows = self.raw["parts"].get(part, [])
        return [row for row in rows if having in row and wanted.items() <= row.items()]

    def median(self, part: str, key: str, **wanted: object) -> float | None:
        values = [row[key] for row in self.rows(part, key, **wanted)]
        return median(values) if values else None

    def problems(self, part: str) -> list[str]:
        found: list[str] = []
        for row in self.raw["parts"].get(part, [{"problem": "the part was not run"}]):
            found += [row["problem"]] if "problem" in row else self.flaws(row)
        return list(dict.fromkeys(found))

    def set_up(self) -> str:
        """The hardware and the versions that the run reported."""
        rows = [row for rows in self.raw["parts"].values() for row in rows]
        words = [row["gpu"] for row in rows if "gpu" in row]
        if device := self.raw.get("device"):
            software = device["software"]
            words += [device["name"], f"driver {software['driver']}", f"CUDA {software['runtime']}"]
        words += self.raw.get("host", []) + [row["version"] for row in rows if "version" in row]
        return f"Measured with: {'; '.join(dict.fromkeys(words))}."


@dataclass(frozen=True)
class Benchmark:
    summary: str
    parts: Sequence[str]
    timeout_s: float
    # Raises OSError if the benchmark cannot start. The result is added to the raw results.
    prepare: Callable[[Namespace, RunPart], Json]
    # Measures one part, in a process of its own.
    rows_of: Callable[[str, Namespace], Iterator[Json]]
    outcomes: Callable[[Results], Iterable[Outcome]]
    tables: Callable[[Results], Iterable[str]]
    flaws: Callable[[Json], list[str]] = lambda _: []
    # More flags, each with its settings for argparse.
    options: dict[str, Json] = field(default_factory=dict)


def save(raw: Json, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".part")
    draft.write_text(json.dumps(raw, separators=(",", ":")) + "\n", encoding="utf-8")
    draft.replace(path)


def compact(value: Any, key: str = "") -> Any:
    """Replaces each long series by its median and its length, which changes no figure."""
    if isinstance(value, dict):
        return {name: compact(each, name) for name, each in value.items()}
    if not value or not isinstance(value, list):
        return value
    if key in SERIES:
        return {"median": median(value), "count": len(value)}
    return [compact(each) for each in value]


def median_of(series: list[float] | dict[str, float]) -> float:
    return series["median"] if isinstance(series, dict) else median(series)


def table(title: str, note: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    body = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
    return f"### {title}\n\n{note}\n\n{body}"


def conclusion(results: Results, outcomes: Iterable[Outcome]) -> Iterator[str]:
    note = "A target is met only if all of its measurements were made."
    yield table("Targets", note, ["Target", "Case", "Figure", "Verdict"], map(astuple, outcomes))
    parts = results.raw["parts"]
    if lines := [f"- {part}: {each}" for part in parts for each in results.problems(part)]:
        yield "### Problems\n\n" + "\n".join(lines)
