"""Runs each part of a benchmark in a process of its own, and measures what a process costs."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]


def require_built(program: Path | str, target: str) -> None:
    if not shutil.which(program):
        raise FileNotFoundError(f"{program} is missing; build the target {target}")


def describe_host() -> list[str]:
    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))[:1]
    words = [*cpu, f"{len(os.sched_getaffinity(0))} cores"]
    # A machine without NVIDIA's driver has no such file.
    with contextlib.suppress(OSError):
        words.insert(0, f"driver {Path('/sys/module/nvidia/version').read_text('utf-8').strip()}")
    return words


def write_rows(rows: Iterator[Json], path: Path) -> None:
    """Writes each row as it comes, so that a crash or a time-out loses no earlier row."""
    with path.open("w", encoding="utf-8", buffering=1) as lines:
        try:
            for row in rows:
                lines.write(json.dumps(row) + "\n")
        except Exception as error:
            lines.write(json.dumps({"problem": repr(error)}) + "\n")
            raise


def rows_from(command: list[str], timeout_s: float) -> list[Json]:
    """Runs the command with one more argument, the file for its rows."""
    with tempfile.TemporaryDirectory(prefix="gputime-benchmark-") as scratch:
        path = Path(scratch, "rows")
        path.touch()
        # A part that is killed then leaves no temporary files behind.
        variables = {**os.environ, "TMPDIR": scratch}
        with subprocess.Popen(
            [*command, path], stdout=sys.stderr, env=variables, start_new_session=True
        ) as child:
            try:
                status = child.wait(timeout_s)
                problem = f"the part ended with status {status}" if status else ""
            except subprocess.TimeoutExpired:
                problem = f"the part was stopped after {timeout_s:g} s"
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
        # Any text after the last newline is a row that was cut off.
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n")[:-1]]
    return rows + ([{"problem": problem}] if problem else [])


@dataclass(frozen=True)
class Cost:
    status: int
    wall_s: float
    cpu_s: float
    peak_mb: float


def cost_of(command: Sequence[str | Path]) -> Cost:
    start = time.monotonic()
    with subprocess.Popen(command) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    return Cost(
        process.returncode,
        time.monotonic() - start,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss * 1024 / 1e6,
    )
