"""The data behind the manual's figures: what gputime and the benchmarks say of committed files."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

REPOSITORY = Path(__file__).resolve().parents[2]
RECORDINGS = "ctest/recordings"
RESULTS = "benchmarks/results"


class DataError(Exception):
    """A region cannot be generated."""


def recording(name: str) -> str:
    return f"{RECORDINGS}/{name}.gputime.json"


@dataclass(frozen=True)
class Sources:
    """Paths are relative to `root`, so that no output depends on where the checkout is."""

    root: Path
    gputime: Path

    def existing(self, path: str, maker: str = "scripts/record") -> str:
        if not (self.root / path).exists():
            raise DataError(f"{path} is missing; `{maker}` makes it")
        return path

    def output_of(self, *command: str | Path) -> str:
        try:
            done = subprocess.run(
                command, cwd=self.root, capture_output=True, encoding="utf-8", check=False
            )
        except OSError as error:
            raise DataError(str(error)) from error
        # The other exit codes are verdicts, which the figures show.
        if done.returncode not in (0, 1, 3, 4) or not done.stdout:
            words = " ".join(map(str, command))
            raise DataError(f"`{words}` exited {done.returncode}: {done.stderr.strip()}")
        return done.stdout

    def text(self, command: str, names: list[str], *options: str) -> str:
        paths = [self.existing(recording(name)) for name in names]
        return self.output_of(self.gputime, command, *paths, *options)

    def json(self, command: str, *names: str) -> Json:
        return dict(json.loads(self.text(command, list(names), "--format", "json")))

    def names(self, pattern: str) -> list[str]:
        """The recordings that match, such as `healthy/quick-1`, in their numerical order."""
        paths = self.root.glob(recording(pattern))
        found = [f"{path.parent.name}/{path.name.partition('.')[0]}" for path in paths]
        if not found:
            self.existing(recording(pattern))
        return sorted(found, key=lambda name: (len(name), name))

    def runs(self) -> Json:
        path = self.root / self.existing(f"{RESULTS}/runs.json")
        return dict(json.loads(path.read_text(encoding="utf-8")))

    def benchmark(self, name: str, results: str = "") -> str:
        path = f"{RESULTS}/{results or name}.json"
        self.existing(path, f"benchmarks/run.py {name} --compact {path}")
        driver = REPOSITORY / "benchmarks" / "run.py"
        return self.output_of(sys.executable, "-B", "-X", "utf8", driver, name, "--render", path)
