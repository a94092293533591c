"""Tests `benchmarks/run.py fleet` on tiny synthetic fleets.

Usage: fleet_test.py FOLDER-OF-THE-PROGRAMS
"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parents[2] / "benchmarks"
PROGRAMS = Path(sys.argv.pop(1)).resolve()


class Fleet(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.raw = self.folder / "raw.json"

    def command(self, *arguments):
        return subprocess.run(
            [sys.executable, "-B", BENCHMARKS / "run.py", "fleet", *arguments, "--out", self.raw],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    def measured(self):
        parts = json.loads(self.raw.read_text(encoding="utf-8"))["parts"]
        return {part: [(row["records"], row["format"]) for row in parts[part]] for part in parts}

    def test_times_both_commands(self):
        sizes = ("--records", "3", "9", "--formats", "csv")
        done = self.command("--programs", PROGRAMS, *sizes)
        wanted = {"report": [(3, "csv"), (9, "csv")], "compare": [(3, "csv")]}
        self.assertEqual(self.measured(), wanted)
        self.assertIn("| compare | 3 | csv |", done.stdout)

    def test_makes_a_fleet(self):
        done = self.command("--only", "report", "--make", "made", "--records", "9")
        names = sorted(path.name for path in (self.folder / "made").iterdir())
        self.assertEqual((done.returncode, len(names)), (0, 9))
        self.assertEqual(names[-1], "synthetic0001-gpu0.gputime.json")

    def test_a_program_that_misses_the_failures_meets_no_target(self):
        done = self.command("--only", "report", "--gputime", "true", "--records", "1")
        self.assertEqual(done.returncode, 1)
        self.assertIn("- report: gputime exited 0, not 1", done.stdout)

    def test_names_a_missing_program(self):
        done = self.command("--programs", self.folder)
        self.assertEqual(done.returncode, 4)
        self.assertIn("gputime is missing", done.stderr)

    def test_targets(self):
        for records, wall_s, peak_mb, status in (
            (2000, 30, 500, 0),
            (2000, 30.1, 500, 1),
            (2000, 30, 501, 1),
            (20_000, 300, 900, 0),
            (20_000, 301, 1, 1),
        ):
            with self.subTest(records=records, wall_s=wall_s, peak_mb=peak_mb):
                row = {"records": records, "wall_s": wall_s, "peak_mb": peak_mb}
                row |= {"format": "synthetic", "cpu_s": 1, "output_mb": 1}
                self.raw.write_text(json.dumps({"benchmark": "fleet", "parts": {"report": [row]}}))
                done = self.command("--render", self.raw)
                self.assertEqual((done.returncode, done.stderr), (status, ""))

    def test_refuses_a_run_of_another_benchmark(self):
        self.raw.write_text('{"benchmark": "tracing", "parts": {}}')
        done = self.command("--render", self.raw)
        self.assertEqual((done.returncode, done.stdout), (2, ""))


if __name__ == "__main__":
    unittest.main()
