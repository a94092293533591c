"""Tests the targets of the benchmark `library` on synthetic results."""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parents[2] / "benchmarks"
PROGRAMS = Path(sys.argv[1])
sys.path.insert(0, str(BENCHMARKS))

from bench.library_parts import QUICK_SPINS_NS, ROUNDS, SETTINGS, TRIALS  # noqa: E402
from bench.varied_kernels import HELD_OUT, TUNED, Body, Request, VariedKernels  # noqa: E402


def synthetic_parts():
    good = {"time_us": 5.0, "uncertainty_us": 0.4, "witness_us": 5.05}
    walls = {"measure": 0.005, "gputime.do_bench": 0.005, "Triton": 0.1}
    verdicts = {"1% longer": "slower", "identical": "same", "identical, hungry": "unclear"}
    parts = {
        "varied": [{"kernel": k, "setting": s, **good} for k in TUNED | HELD_OUT for s in SETTINGS]
        * ROUNDS,
        "spins": [
            {"spin_ns": spin, "timer": timer, "wall_s": wall, **good}
            for spin in QUICK_SPINS_NS
            for timer, wall in walls.items()
        ]
        * ROUNDS,
        "caches": [{"cache": c, **good} for c in ("rotated", "flushed", "flushed, persisting")]
        * ROUNDS,
        "regimes": [{"regime": each, **good} for each in ("burst", "sustained", "loop")] * ROUNDS,
        "rankings": [
            {"case": case, "verdict": verdict, "wall_s": 0.1, "clock_moved": True}
            for case, verdict in verdicts.items()
        ]
        * TRIALS,
        "leaks": [{"stage": "", "host_mib": 900, "gpu_mib": 500, "files": 40, "threads": 9}] * 2,
    }
    return json.loads(json.dumps(parts))


class Library(unittest.TestCase):
    def render(self, parts):
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump({"benchmark": "library", "parts": parts}, file)
            file.flush()
            command = [
                sys.executable,
                "-B",
                BENCHMARKS / "run.py",
                "library",
                "--render",
                file.name,
            ]
            return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    def test_good_results_meet_every_target(self):
        run = self.render(synthetic_parts())
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)

    def test_each_target_can_be_missed(self):
        for part, where, count, change, target in (
            ("varied", {"kernel": "doubles"}, 6, {"uncertainty_us": 0.6}, "at most 0.5 µs"),
            ("varied", {"setting": "quick"}, 9, {"witness_us": 6}, "covers 95%"),
            ("spins", {"timer": "measure"}, 1, {"witness_us": 5.2}, "within 0.1 µs"),
            ("spins", {"timer": "gputime.do_bench"}, 1, {"witness_us": 5.3}, "within 0.1 µs"),
            ("spins", {"timer": "gputime.do_bench"}, 99, {"wall_s": 0.011}, "10× sooner"),
            ("caches", {"cache": "flushed, persisting"}, 1, {"time_us": 4}, "within 15%"),
            ("regimes", {"regime": "loop"}, 3, {"time_us": 5.2}, "within 3%"),
            ("regimes", {"regime": "burst"}, 1, {"time_us": 6}, "repeated calls"),
            ("rankings", {"case": "1% longer"}, 6, {"wall_s": 1.1}, "1% of 10 µs"),
            ("rankings", {"case": "identical"}, 2, {"verdict": "faster"}, "equals get"),
            ("leaks", {}, 1, {"gpu_mib": 498}, "nothing leaks"),
        ):
            with self.subTest(target):
                parts = synthetic_parts()
                for row in [row for row in parts[part] if where.items() <= row.items()][:count]:
                    row.update(change)
                run = self.render(parts)
                (missed,) = [line for line in run.stdout.splitlines() if "MISSED" in line]
                self.assertIn(target, missed)
                self.assertEqual(run.returncode, 1)

    def test_what_was_not_measured_is_not_met(self):
        run = self.render({})
        self.assertEqual(run.returncode, 1, run.stderr)
        self.assertNotRegex(run.stdout, r"\| (met|MISSED) \|")

    def test_python_and_the_module_agree(self):
        header = (BENCHMARKS / "varied/varied_kernels.hpp").read_text()
        bodies = re.findall(r"(\w+),", re.search(r"enum class Body.*?}", header, re.DOTALL)[0])
        self.assertEqual(bodies, [each.name.lower() for each in Body])
        module = (BENCHMARKS / "varied/varied_module.cpp").read_text()
        fields = re.findall(r"_t (\w+);", re.search(r"struct Request.*?}", module, re.DOTALL)[0])
        self.assertEqual(fields, [name for name, _ in Request._fields_])
        with self.assertRaisesRegex(RuntimeError, "no such body"):
            VariedKernels(PROGRAMS).work(Request(len(Body), 1, 1))


if __name__ == "__main__":
    unittest.main(argv=[__file__])
