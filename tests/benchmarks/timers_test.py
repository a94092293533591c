"""Tests `benchmarks/run.py timers` with the GPUs hidden. All timings in here are synthetic.

Usage: timers_test.py FOLDER-OF-THE-PROGRAMS
"""

import importlib
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

BENCHMARKS = Path(__file__).resolve().parents[2] / "benchmarks"
PROGRAMS = Path(sys.argv.pop(1)).resolve()
os.environ["CUDA_VISIBLE_DEVICES"] = ""
sys.path.insert(0, str(BENCHMARKS))
processes, results, native, parts, targets = (
    importlib.import_module(f"bench.{name}")
    for name in (
        "processes",
        "results",
        "timers_module",
        "timers_parts",
        "timers_targets",
    )
)
METHODS = [method for methods in parts.BARE.values() for method in methods]


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-B", "run.py", "timers", "--programs", PROGRAMS, *arguments],
        cwd=BENCHMARKS,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


class SyntheticNative(native.Native):
    """Has the real list of kernels, and answers all else as a perfect library would."""

    def choose(self, kernel):
        self.duration = kernel.spin_ns or {"empty": 32, "scale": 200_000}.get(kernel.name, 20_000)

    def bare_ns(self, method, samples):
        return [self.duration + noise for noise in (-500, -500, 0, 500, 500)]

    def measure(self, methods, *, flushed, inspect, samples=0):
        calibrated = {
            "time_ns": self.duration,
            "uncertainty_ns": 90,
            "resolved": self.duration > 90,
        }
        timing = {"problem": "", "readings_ns": [self.duration], "calibrated": calibrated}
        timing["witnesses_ns"] = [self.duration] * 3
        timings = {method: timing for method in methods or METHODS}
        return {"wall_s": 0.001, "best": list(timings)[-1], "methods": timings}


def synthetic_run():
    source = SyntheticNative(PROGRAMS)
    with mock.patch.object(parts, "Native", return_value=source):
        rows = {part: list(parts.rows_of(part, PROGRAMS)) for part in {*parts.PARTS} - {"timers"}}
    raw = {
        "device": {"name": "synthetic", "software": {"driver": "1", "runtime": "2"}},
        "kernels": [kernel.name for kernel in source.kernels()],
        "parts": {**rows, "timers": [{"wall_s": 4.9}]},
    }
    return json.loads(json.dumps(raw))


class Module(unittest.TestCase):
    def test_lists_the_single_kernels(self):
        names = {kernel.name for kernel in native.Native(PROGRAMS).kernels()}
        self.assertLessEqual({"spin_1us", "spin_1000us", "empty", "lattice_serial"}, names)
        self.assertFalse({"norm", "burst"} & names)

    def test_understands_every_request(self):
        module = native.Native(PROGRAMS)
        for request in (
            lambda: module.bare_ns("host", 9),
            lambda: module.measure(("host",), flushed=True, inspect=False, samples=9),
        ):
            self.assertRaisesRegex(native.NativeError, "^no kernel has been chosen$", request)
        self.assertRaisesRegex(native.NativeError, "^cuda", module.choose, native.spin(1000))
        self.assertRaisesRegex(native.NativeError, "named sundial", module.bare_ns, "sundial", 9)

    def test_says_what_is_missing(self):
        for arguments, status, cause in (
            ((), 4, "no usable GPU: ."),
            (("--programs", BENCHMARKS), 4, "build the target"),
            (("--render", __file__), 2, "not a saved run"),
        ):
            done = command(*arguments)
            self.assertEqual((done.returncode, done.stdout), (status, ""))
            self.assertRegex(done.stderr, cause)

    def test_a_failed_command_is_a_problem(self):
        self.assertRegex(
            list(parts.rows_of("timers", PROGRAMS))[-1]["problem"], "^gputime timers exited 4: ."
        )


class Processes(unittest.TestCase):
    def test_rows_outlive_their_part(self):
        for end, problem in (("exit 3", "status 3"), ("sleep 60", "stopped after 2 s")):
            script = f"""printf '{{"whole": 1}}\\n{{"cut' >"$0"; {end}"""
            first, last = processes.rows_from(["sh", "-c", script], 2)
            self.assertEqual(first, {"whole": 1})
            self.assertIn(problem, last["problem"])


class Targets(unittest.TestCase):
    def setUp(self):
        self.raw = synthetic_run()

    def results(self):
        return results.Results(self.raw, targets.flaws)

    def rows(self, part, kernel):
        return self.results().rows(part, "kernel", kernel=kernel)

    def calibrated(self, kernel):
        return [row["methods"]["events_gated"]["calibrated"] for row in self.rows("gated", kernel)]

    def assert_not_met(self, *wanted, verdict="MISSED"):
        found = [
            (f"{each.target}, {each.case}", each.verdict)
            for each in targets.outcomes(self.results())
            if each.verdict != results.MET
        ]
        self.assertEqual(found, [(each, verdict) for each in wanted])

    def render(self, *arguments):
        with tempfile.TemporaryDirectory() as scratch:
            results.save(self.raw, Path(scratch, "synthetic.json"))
            return command("--render", Path(scratch, "synthetic.json"), *arguments)

    def test_a_perfect_run_meets_all(self):
        done = self.render()
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIn("| spin_7us | 7.000 |" + " +0.000 |" * 6 + "\n", done.stdout)

    def test_a_compact_copy_gives_the_same_figures(self):
        timing = self.rows("gated", "scale")[0]["methods"]["events_gated"]
        timing["witnesses_ns"] = [1, 207_000, 208_000, 10**9]
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, "compact.json")
            whole = self.render("--compact", copy).stdout
            self.assertIn("| -7.500 |", whole)
            self.assertEqual(command("--render", copy).stdout, whole)
            self.assertIn('{"median":207500.0,"count":4}', copy.read_text(encoding="utf-8"))

    def test_a_method_that_failed_is_a_problem(self):
        row = self.rows("cupti", "scale")[0]
        row["best"] = ""
        row["methods"]["cupti_concurrent"] |= {"problem": "no CUPTI", "calibrated": None}
        done = self.render()
        self.assertEqual(done.returncode, 1)
        self.assertIn(
            "- cupti: cupti_concurrent: no CUPTI\n- cupti: scale: no calibrated time", done.stdout
        )

    def test_a_run_without_parts_meets_none(self):
        self.raw["parts"] = {}
        done = self.render()
        self.assertEqual((done.returncode, done.stderr), (1, ""))
        self.assertNotIn("| met |", done.stdout)
        self.assertEqual(done.stdout.count("| NOT MEASURED |"), 26)

    def test_one_round_decides_accuracy(self):
        self.calibrated("scale")[0]["time_ns"] += 999
        self.calibrated("fill_direct")[0]["time_ns"] += 399
        self.assert_not_met()
        self.calibrated("scale")[0]["time_ns"] += 2
        self.calibrated("spin_7us")[0]["time_ns"] -= 101
        self.assert_not_met(
            "spins within 0.1 µs, gated", "other kernels within 0.4 µs or 0.5%, gated"
        )

    def test_coverage(self):
        for calibrated in self.calibrated("spin_7us"):
            calibrated["time_ns"] += 95
        self.assert_not_met("the 99% uncertainty covers 95% of errors, gated")

    def test_empty_must_be_unresolved(self):
        self.calibrated("empty")[0]["resolved"] = True
        self.assert_not_met(
            "an empty kernel is reported as too short; no time is negative, all calls"
        )

    def test_bare_loop(self):
        for row in self.rows("bare_untraced", "fill_direct"):
            for method, extra in (("host", 499), ("host_synced", 501), ("events_gated", 101)):
                row["pairs"][method]["library_ns"][0] += extra
        self.assert_not_met(
            "within the spread of a bare loop, host_synced",
            "within 0.1 µs of a bare loop, events_gated",
        )

    def test_slow_command(self):
        self.raw["parts"]["timers"].append({"wall_s": 5.1})
        self.assert_not_met("at most 5 s, gputime timers")

    def test_a_lost_kernel_is_not_met(self):
        rows = self.raw["parts"]["cupti"]
        rows[:] = [row for row in rows if row.get("kernel") != "attention"]
        self.assert_not_met(
            "spins within 0.1 µs, cupti",
            "other kernels within 0.4 µs or 0.5%, cupti",
            "the 99% uncertainty covers 95% of errors, cupti",
            verdict=results.UNKNOWN,
        )


if __name__ == "__main__":
    unittest.main()
