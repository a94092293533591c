#!/usr/bin/env python3
"""Holds `gputime trace` to its targets on the first GPU, beside bare CUPTI and torch.profiler.

Build the target tracing_benchmark first. The tables go to standard output as Markdown.
The part `reading` needs no GPU.
Exits 0 if every target is met, 1 if not, 2 for bad input, and 4 without the build.
"""

import json
import sys
from pathlib import Path

from common.processes import CANNOT_RUN, Json, options, rows_from, run_parts, write_rows
from common.verdicts import MET
from trace_bench import tables, targets
from trace_bench.parts import PARTS, rows_of
from trace_bench.results import Results
from trace_bench.ways import BUILT


def measure(
    parts: list[str], programs: Path, keep: Path | None, timeout_s: float, out: Path
) -> Json:
    for name in BUILT:
        if not (programs / name).exists():
            raise FileNotFoundError(f"{programs} has no {name}; build the target tracing_benchmark")
    command = [sys.executable, __file__, "--programs", str(programs)]
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
        command += ["--keep", str(keep)]
    raw: Json = {"benchmark": "tracing", "parts": {}}
    run_parts(parts, lambda part: rows_from([*command, "--part", part], timeout_s), raw, out)
    return raw


def load(path: Path) -> Json:
    raw: Json = json.loads(path.read_text(encoding="utf-8"))
    if raw["benchmark"] != "tracing":
        raise ValueError(f"it is of {raw['benchmark']}")
    return raw


def main() -> int:
    parser = options("tracing", __doc__, PARTS, timeout_s=180)
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="for the traces and summaries of torch and cupy"
    )
    arguments = parser.parse_args()
    programs = arguments.programs.resolve()
    if arguments.part:
        write_rows(rows_of(arguments.part[0], programs, arguments.keep), Path(arguments.part[1]))
        return 0
    if arguments.render:
        try:
            results = Results(load(arguments.render))
        except (OSError, ValueError, KeyError, TypeError) as error:
            print(f"tracing.py: {arguments.render} is no saved run: {error}", file=sys.stderr)
            return 2
    else:
        try:
            results = Results(
                measure(arguments.only, programs, arguments.keep, arguments.timeout, arguments.out)
            )
        except OSError as error:
            print(f"tracing.py: {error}", file=sys.stderr)
            return CANNOT_RUN
    print(tables.markdown(results))
    return 0 if all(each.verdict == MET for each in targets.outcomes(results)) else 1


if __name__ == "__main__":
    sys.exit(main())
