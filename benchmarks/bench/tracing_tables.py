"""The benchmark `tracing`: its tables, and its declaration."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench import tracing_parts, tracing_targets
from bench.processes import Json
from bench.results import Benchmark, Results, table
from bench.tracing_parts import LAUNCHES, MILLION, READING, TORCH, TORCH_LAUNCHES
from bench.tracing_ways import GPUTIME, PROFILER

# The heading and the number format of each key of a row.
COLUMNS = {
    "launch_us": ("Wall, µs", ".2f"),
    "cpu_us": ("CPU, µs", ".2f"),
    "file_mb": ("File, MB", ".0f"),
    "wall_s": ("Wall, s", ".2f"),
    "cpu_s": ("CPU, s", ".2f"),
    "kernels": ("Kernels", ","),
    "peak_mb": ("Peak, MB", ".1f"),
    "after_s": ("Time after, s", ".2f"),
}


def cell(rows: list[Json], key: str) -> str:
    """The median of the processes, with their range if they differ."""
    if not (values := [row[key] for row in rows if key in row]):
        return "-"
    middle, low, high = (format(each(values), COLUMNS[key][1]) for each in (median, min, max))
    return middle + (f" ({low} to {high})" if low != high else "")


def tables(results: Results) -> Iterator[str]:
    def by_way(title: str, note: str, parts: list[str], keys: list[str]) -> str:
        lines = []
        for part in parts:
            cases = ((row["way"], row["launches"]) for row in results.rows(part, "launches"))
            for way, size in dict.fromkeys(cases):
                rows = results.rows(part, "way", way=way, launches=size)
                lines.append([part, way, f"{size:,}", len(rows), *(cell(rows, k) for k in keys)])
        head = ["Part", "Way", "Launches", "Processes", *(COLUMNS[key][0] for key in keys)]
        return table(title, note, head, lines)

    yield by_way(
        "Cost of a launch",
        "A loop's whole time divided by its launches, so that rare stalls count: the median of the\n"
        "processes, and their range. The CPU time is that of all the program's threads.",
        [LAUNCHES, TORCH_LAUNCHES],
        ["launch_us", "cpu_us"],
    )
    yield by_way(
        "Many real kernels",
        "The peak memory is the traced program's. *Time after* runs from the last kernel to the end\n"
        "of the command, so it includes CUDA's teardown and, for gputime, the summary.",
        [MILLION],
        ["kernels", "peak_mb", "after_s"],
    )
    yield by_way(
        "Reading a synthetic trace",
        "`gputime trace --read --format json`. Each kernel has a runtime call and a driver call. Ten\n"
        "kernels share a range, and a hundred share an outer range and a wait.",
        [READING],
        ["file_mb", "wall_s", "cpu_s", "peak_mb"],
    )
    rows = [row for way in (GPUTIME, PROFILER) for row in results.rows(TORCH, "by_name", way=way)]
    if len({row["kernels"] for row in rows}) > 1:
        ours, theirs = (row["by_name"] for row in rows)
        counts = ([f"`{name}`", ours.get(name, 0), theirs.get(name, 0)] for name in ours | theirs)
        note = "The kernels of the PyTorch program that the two tracers count differently."
        head = ["Kernel", GPUTIME, PROFILER]
        yield table("Differences", note, head, (row for row in counts if row[1] != row[2]))


BENCHMARK = Benchmark(
    summary="Holds `gputime trace` to its targets on the first GPU, beside bare CUPTI and "
    "torch.profiler. Build the target tracing_benchmark first. The part `reading` needs no GPU.",
    parts=tracing_parts.PARTS,
    timeout_s=180,
    prepare=tracing_parts.prepare,
    rows_of=lambda part, options: tracing_parts.rows_of(part, options.programs, options.keep),
    outcomes=tracing_targets.outcomes,
    tables=tables,
    flaws=tracing_targets.flaws,
    options={
        "--keep": {"type": Path, "help": "a folder for the traces of the parts torch and cupy"}
    },
)
