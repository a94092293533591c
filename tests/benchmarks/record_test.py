"""Tests scripts/record with a stand-in for gputime, whose records are synthetic."""

import json
import os
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STAND_IN = r"""#!/bin/bash
out=${*: -1}
if [[ $1 == trace ]]; then
  echo synthetic >"$5"
  exec test "$out" != "$BROKEN"
fi
mkdir -p "$out"
echo '"host": {"name":"private"},' >"$out/a.gputime.json"
case $out in
  */selftest)
    echo '"fault": "synthetic",' >"$out/b.gputime.json"
    echo '1 of 2 trials caught their fault.'
    exit 1 ;;
  */"$BROKEN") exit 4 ;;
  */cuda-launch-blocking) exit "$CUDA_LAUNCH_BLOCKING" ;;
  */*busy*) exit 3 ;;
esac
"""


class Record(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.to = self.folder / "to"
        (self.folder / "gputime").write_text(STAND_IN)
        (self.folder / "gputime").chmod(0o755)
        # The loader ignores an empty library, so no process keeps a GPU busy.
        (self.folder / "libgputime-faults.so").touch()

    def record(self, parts, broken="nothing"):
        variables = {"RECORD_PARTS": parts, "RECORD_RUNS": "2", "BROKEN": broken}
        variables |= {"RECORD_CARD": "synthetic", "RECORD_SERIES": "2"}
        variables |= {"RECORD_TO": str(self.to), "RECORD_LOGS": str(self.folder / "logs")}
        command = [ROOT / "scripts/record", self.folder / "gputime"]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, check=False)
        return done.returncode

    def runs(self):
        return json.loads((self.to / "runs.json").read_text())

    def test_a_missed_fault_keeps_the_records_and_fails_at_the_end(self):
        self.assertEqual(self.record(""), 1)
        codes = {name: entry["exit_code"] for name, entry in self.runs().items()}
        self.assertEqual(
            codes,
            {"healthy/quick-1": 0, "healthy/quick-2": 0, "healthy/full": 0, "selftest": 1}
            | {"faulty/slow_launches": 0, "faulty/cuda-launch-blocking": 1}
            | {"faulty/busy-gpu": 3, "faulty/one-busy-core": 3},
        )
        self.assertEqual([self.runs()["selftest"][key] for key in ("caught", "trials")], [1, 2])
        self.assertTrue((self.to / "faulty/synthetic.gputime.json").exists())
        self.assertIn('"node1"', (self.to / "faulty/busy-gpu.gputime.json").read_text())

    def test_a_part_changes_only_its_own_entries(self):
        self.record("selftest")
        before = self.runs()
        self.assertEqual(self.record("healthy"), 0)
        after = self.runs()
        self.assertEqual({name: after[name] for name in before}, before)
        self.assertEqual(len(after), len(before) + 3)

    def test_a_run_that_went_wrong_is_noted_but_not_shipped(self):
        self.assertEqual(self.record("healthy", broken="quick-1"), 1)
        self.assertEqual(self.runs()["healthy/quick-1"]["exit_code"], 4)
        shipped = sorted(path.name for path in (self.to / "healthy").iterdir())
        self.assertEqual(shipped, ["full.gputime.json", "quick-2.gputime.json"])
        self.assertTrue((self.folder / "logs/quick-1.gputime.json").exists())

    def test_a_series_is_packed_without_the_hosts_name(self):
        self.assertEqual(self.record("series"), 0)
        self.assertEqual(list(self.runs()), ["series/synthetic/1", "series/synthetic/2"])
        with tarfile.open(self.to / "synthetic.tar.xz") as archive:
            self.assertIn(b'"node1"', archive.extractfile("./2.gputime.json").read())

    def test_what_went_wrong_replaces_no_trace_and_no_pool(self):
        self.assertEqual(self.record("traces", broken="api_calls"), 1)
        self.assertEqual(len(list((self.to / "traces").iterdir())), 4)
        self.assertEqual(self.record("series", broken="2"), 1)
        self.assertFalse((self.to / "synthetic.tar.xz").exists())

    def test_the_slower_runs_are_packed_beside_their_baseline(self):
        self.assertEqual(self.record("slower"), 0)
        with tarfile.open(self.to / "injected/slower-launches.tar.xz") as archive:
            self.assertLessEqual(
                {"./old/5.gputime.json", "./new/5.gputime.json"}, set(archive.getnames())
            )

    def test_refuses_bad_input_before_measuring(self):
        self.assertEqual(self.record("healthy sundial"), 2)
        (self.folder / "libgputime-faults.so").unlink()
        self.assertEqual(self.record("healthy disturbed"), 2)
        self.assertFalse(self.to.exists())


if __name__ == "__main__":
    # CTest passes the folder of the programs, which this test does not need.
    unittest.main(argv=[__file__])
