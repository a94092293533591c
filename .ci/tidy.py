#!/usr/bin/env python3
"""Runs clang-tidy over source files, but for those unchanged since a clean result.

A result is filed under all that decides it: clang-tidy's version, its configuration for the file,
the compiler flags, and the text of the file with all that it includes. The checkout's own path is
left out, so that clones share results. Findings are never filed.
"""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CLANG = "clang++-19"
TIDY = "clang-tidy-19"
ROOT = Path(__file__).resolve().parent.parent
# Lends its flags to files that this build leaves out, such as the fuzzers.
DONOR = ROOT / "tests/support/support.cpp"


def read_flags(build: Path) -> dict[Path, list[str]]:
    """Each source file's compiler flags, without the compiler, its tuning, input and output."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        if entry["file"].endswith(".cpp"):
            flags[Path(entry["file"]).resolve()] = [
                word for word in words[1 : words.index("-o")] if not word.startswith("--param")
            ]
    return flags


def output_of(*command: str | Path) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


@dataclass
class Linter:
    flags: dict[Path, list[str]]
    cache: Path
    version: bytes

    def key(self, source: Path, flags: list[str]) -> str:
        parts = [
            self.version,
            output_of(TIDY, "--dump-config", source, "--"),
            shlex.join(flags).encode(),
            # Unlike plain -E, this keeps the macros and comments, which checks also read.
            output_of(CLANG, *flags, "-w", "-E", "-frewrite-includes", source),
        ]
        return hashlib.sha256(b"\0".join(parts).replace(bytes(ROOT), b"")).hexdigest()

    def lint(self, source: Path) -> str:
        """Returns "unchanged", "clean" or "failed"."""
        flags = self.flags.get(source, self.flags[DONOR])
        try:
            key = self.key(source, flags)
        except subprocess.CalledProcessError:
            print(f"failed: {source.relative_to(ROOT)} cannot be preprocessed", flush=True)
            return "failed"
        if (self.cache / key).exists():
            return "unchanged"

        start = time.monotonic()
        # The flags are GCC's, and some name warnings that Clang lacks.
        command = [TIDY, "--quiet", str(source), "--", *flags, "-Wno-unknown-warning-option"]
        result = subprocess.run(command, check=False, capture_output=True, text=True)
        outcome = "clean" if result.returncode == 0 else "failed"
        line = f"{outcome}: {source.relative_to(ROOT)} ({time.monotonic() - start:.0f} s)"
        if outcome == "failed":
            line += f"\n{result.stdout}{result.stderr}"
        elif self.key(source, flags) == key:  # It may have been edited meanwhile.
            (self.cache / key).touch()
        print(line, flush=True)
        return outcome


def main() -> int:
    cache_home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("--build", type=Path, default=ROOT / "build-developer")
    parser.add_argument("--cache", type=Path, default=cache_home / "gputime/tidy")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()

    arguments.cache.mkdir(parents=True, exist_ok=True)
    linter = Linter(read_flags(arguments.build), arguments.cache, output_of(TIDY, "--version"))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        outcomes = list(pool.map(linter.lint, map(Path.resolve, arguments.sources)))
    counts = (f"{outcomes.count(kind)} {kind}" for kind in ("clean", "unchanged", "failed"))
    print("clang-tidy:", ", ".join(counts))
    return int("failed" in outcomes)


if __name__ == "__main__":
    sys.exit(main())
