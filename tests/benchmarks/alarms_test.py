"""Tests the archived recordings, and the resampling of real and of altered ones."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(sys.argv[1])
# Runs that need no further rounds of their own.
QUIET = [PROGRAMS / f"quiet-runs/{number}.gputime.json" for number in (1, 2, 3)]
CHECK = "streams.starts_without_sync"


def output_of(*command):
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False).stdout


class Alarms(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def resample_with_late_starts(self, processes, samples=15):
        """The lines for 30 runs, if so many of 15 samples are late in so many of six workers."""
        for path in QUIET:
            record = json.loads(path.read_text())
            for each in record["measurements"]:
                if each["experiment"] == "unsynced_start" and processes > 0:
                    each["series"]["latency_ns"][:samples] = [900_000] * samples
                    processes -= 1
            (self.folder / f"synthetic-{path.name}").write_text(json.dumps(record))
        command = [PROGRAMS / "resample_runs", "30", "1", *sorted(self.folder.iterdir())]
        return {tuple(line.split()) for line in output_of(*command).splitlines()}

    def test_one_noisy_process_costs_further_rounds_and_no_alarm(self):
        self.assertEqual(self.resample_with_late_starts(1, samples=8), {("0", "2"), ("0", "6")})

    def test_one_process_that_breaks_the_bound_is_not_outvoted(self):
        self.assertEqual(self.resample_with_late_starts(1), {("0", "2"), ("3", "6", CHECK)})

    def test_a_fault_in_every_process_is_counted_and_named(self):
        lines = self.resample_with_late_starts(6)
        self.assertEqual({(code, *checks) for code, _, *checks in lines}, {("1", CHECK)})

    def test_the_benchmark_does_not_call_a_few_runs_enough(self):
        command = [sys.executable, "-B", ROOT / "benchmarks/run.py", "alarms", "--runs", "3"]
        command += ["--programs", PROGRAMS, "--out", self.folder / "raw.json", "--only", "shipped"]
        self.assertIn("| shipped | 3 of 3 | NOT MEASURED |", output_of(*command))

    def judged(self, archive):
        folder = self.folder / archive.name
        shutil.unpack_archive(archive, folder)
        report = output_of(PROGRAMS / "gputime", "report", folder, "--format", "json")
        return {Path(each["path"]).name: each for each in json.loads(report)["records"]}

    def test_archived_runs_are_judged_by_the_checks_that_they_had(self):
        for archive in ROOT.glob("benchmarks/recordings/*.tar.xz"):
            records = self.judged(archive)
            if "0.1.0" in archive.name:
                self.assertEqual(len(records), 21)
                # It was made before there were further rounds.
                undecided = records.pop("healthy-but-inconclusive.gputime.json")
                self.assertNotIn("fail", undecided["counts"])
                for record in records.values():
                    self.assertEqual(record["counts"], {"pass": 205, "unsupported": 2})
            self.assertEqual({each["status"] for each in records.values()}, {"pass"}, archive)


if __name__ == "__main__":
    unittest.main(argv=[__file__])
