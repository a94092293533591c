"""Tests `benchmarks/run.py tracing` with the GPUs hidden. All traces and timings in here are synthetic.

Usage: tracing_test.py FOLDER-OF-THE-PROGRAMS
"""

import importlib
import json
import os
import re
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
results = importlib.import_module("bench.results")
parts, targets, ways = (
    importlib.import_module(f"bench.tracing_{name}") for name in ("parts", "targets", "ways")
)

# This program writes what the injected library would, minus the lines that start with its argument.
SYNTHETIC_PROGRAM = f"""
import json, os, sys, time
sys.path.insert(0, {str(BENCHMARKS)!r})
from bench.synthetic_trace import process_lines
with open(os.environ["GPUTIME_TRACE_SPOOL"] + "/synthetic", "w") as spool:
    lines = "".join(process_lines(200)).splitlines(keepends=True)
    spool.writelines(line for line in lines if not line.startswith(sys.argv[1]))
print(json.dumps({{"launches": 200, "done_at_s": time.monotonic() - 100}}))
"""


def synthetic_program(lost="nothing"):
    return [sys.executable, "-B", "-c", SYNTHETIC_PROGRAM, lost]


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-B", "run.py", "tracing", "--programs", PROGRAMS, *arguments],
        cwd=BENCHMARKS,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def synthetic_run():
    """Meets each target, narrowly."""

    def row(way, launches, **figures):
        traced = {"kernels": launches, "by_name": {"k": launches}, "missing": [], "record_bytes": 8}
        return {"way": way, "launches": launches, **traced, **figures}

    def loops(costs):
        return [row(way, 9, launch_us=us + noise) for noise in (-1, 0, 50) for way, us in costs]

    ours = ways.GPUTIME
    ordinary = {
        part: [row(ours, 9, ranges=dict.fromkeys(names, 1))]
        for part, names in targets.RANGES.items()
    }
    ordinary["torch"].append(row(ways.PROFILER, 9))
    return {
        "reading": [row(ours, 10**5, wall_s=0.41), row(ours, 10**6, wall_s=4.9)],
        "launches": loops([(ways.BARE, 10), (ours, 10.9)]),
        "million": [row(ours, 10**5, peak_mb=100), row(ours, 10**6, peak_mb=114, after_s=4.9)],
        "torch_launches": loops([(ways.PROFILER, 30), (ways.PROFILER_CUDA, 20), (ours, 19.9)]),
        **ordinary,
    }


class Measuring(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_gputime_finds_nothing_missing_in_a_synthetic_trace(self):
        with mock.patch.object(parts, "SIZES", (100, 25_000)):
            rows = list(parts.rows_of("reading", PROGRAMS, None))
        found = [(row["kernels"], row["ranges"]["step"], row["missing"]) for row in rows]
        self.assertEqual(found, [(100, 100, []), (25_000, 25_000, [])] * parts.READINGS)

    def test_a_row_has_the_programs_figures_and_the_summary(self):
        row = ways.run(ways.GPUTIME, synthetic_program(), PROGRAMS)
        self.assertEqual((row["launches"], row["kernels"], targets.flaws(row)), (200, 200, []))
        self.assertEqual(row["ranges"]["layer 3"], 20)
        self.assertGreater(row["after_s"], 100)

    def test_lost_records_are_flaws(self):
        row = ways.run(ways.GPUTIME, synthetic_program(lost="kernel 34 1 "), PROGRAMS)
        missing, count = targets.flaws(row)
        self.assertIn("Records are lost", missing)
        self.assertEqual(count, "gputime trace: the trace shows 199 of 200 kernels")

    def test_keeps_the_trace_and_its_summary(self):
        with mock.patch.object(parts, "script", return_value=synthetic_program()):
            list(parts.ordinary("cupy", PROGRAMS, self.folder))
        self.assertIn("\nkernel 34 1 ", (self.folder / "cupy.trace").read_text(encoding="utf-8"))
        self.assertIn("layer 3", (self.folder / "cupy.txt").read_text(encoding="utf-8"))

    def test_a_tracer_that_never_attached_is_a_flaw(self):
        for way in (ways.BARE, ways.GPUTIME):
            self.assertEqual(len(targets.flaws(ways.run(way, ["true"], PROGRAMS))), 1)

    def test_bare_cupti_ends_a_program_that_it_cannot_trace(self):
        attach = "import ctypes, os; ctypes.CDLL(os.environ['CUDA_INJECTION64_PATH']).InitializeInjection()"
        with mock.patch.dict(os.environ, GPUTIME_CUPTI=str(self.folder / "absent.so")):
            row = ways.run(ways.BARE, [sys.executable, "-c", attach], PROGRAMS)
        self.assertIn("status 1: tracing_bare_cupti: CUPTI cannot be loaded", row["problem"])

    def test_bare_cupti_has_the_tracers_kinds(self):
        def kinds(path):
            return set(re.findall(r"CUPTI_ACTIVITY_KIND_(\w+)", path.read_text(encoding="utf-8")))

        # KERNEL is for --serial.
        self.assertEqual(
            kinds(BENCHMARKS / "trace_native" / "bare_cupti.cpp") | {"KERNEL"},
            kinds(BENCHMARKS.parent / "trace" / "inject" / "session.cpp"),
        )

    def test_the_ways_take_turns(self):
        with mock.patch.object(parts, "run", lambda way, *_: {"way": way}):
            rows = parts.by_turns("abc", [], PROGRAMS)
            self.assertEqual("".join(row["way"] for row in rows), "abcbcacab" * 3)

    def test_a_failed_part_loses_no_other(self):
        out = self.folder / "raw.json"
        done = command("--only", "launches", "million", "--out", out)
        self.assertEqual(done.returncode, 1)
        self.assertNotIn("| met |", done.stdout)
        self.assertRegex(done.stdout, "- million: gputime trace: status 1: tracing_launches: cuda")
        saved = json.loads(out.read_text(encoding="utf-8"))["parts"]
        self.assertEqual(
            {part: len(rows) for part, rows in saved.items()}, {"launches": 3, "million": 4}
        )

    def test_the_programs_that_the_parts_run_exist(self):
        for name in ("torch_work", "cupy_work", "torch_launches", "under_torch_profiler"):
            self.assertTrue(ways.script(f"{name}.py")[1].is_file(), name)

    def test_says_what_is_missing(self):
        for arguments, status, cause in (
            (("--programs", BENCHMARKS), 4, "build the target"),
            (("--render", __file__), 2, "not a saved run"),
        ):
            done = command(*arguments)
            self.assertEqual((done.returncode, done.stdout), (status, ""))
            self.assertIn(cause, done.stderr)
        with mock.patch.dict(sys.modules, {"cupy": None}):
            rows = list(parts.rows_of("cupy", PROGRAMS, None))
        self.assertEqual(rows, [{"problem": "missing: cupy is not installed"}])


class Targets(unittest.TestCase):
    def setUp(self):
        self.parts = synthetic_run()

    def render(self):
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            json.dump({"benchmark": "tracing", "parts": self.parts}, file)
            file.flush()
            return command("--render", file.name)

    def not_met(self):
        outcomes = targets.outcomes(results.Results({"parts": self.parts}, targets.flaws))
        return [each for each in outcomes if each.verdict != results.MET]

    def test_a_good_run_meets_all(self):
        done = self.render()
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIn("| launches | bare CUPTI | 9 | 3 | 10.00 (9.00 to 60.00) |", done.stdout)

    def test_a_run_without_parts_meets_none(self):
        self.parts = {}
        self.assertEqual([each.verdict for each in self.not_met()], [results.UNKNOWN] * 11)

    def test_each_target_can_be_missed(self):
        for part, index, key, value, target in (
            ("reading", 0, "wall_s", 0.40, "10× the size"),
            ("reading", 1, "wall_s", 5.01, "summarised in 5 s"),
            ("launches", 3, "launch_us", 11.1, "under bare CUPTI"),
            ("torch_launches", 5, "launch_us", 20, "under torch.profiler, CUDA only"),
            ("torch_launches", 5, "launch_us", 30, "under torch.profiler$"),
            ("million", 1, "kernels", 999_999, "lose no record"),
            ("million", 1, "missing", ["partial"], "lose no record"),
            ("million", 1, "after_s", 5.01, "summarised in 5 s"),
            ("million", 1, "peak_mb", 115, "does not grow"),
            ("torch", 0, "ranges", {"forward": 1, "update": 1}, "traced completely"),
            ("cupy", 0, "missing", ["partial"], "traced completely"),
            ("torch", 1, "kernels", 10, "as many kernels"),
        ):
            with self.subTest(part=part, key=key, value=value):
                self.parts = synthetic_run()
                self.parts[part][index][key] = value
                missed = [each for each in self.not_met() if each.verdict == results.MISSED]
                self.assertEqual({each.case for each in missed}, {part})
                self.assertRegex(missed[0].target, target)

    def test_a_cost_needs_whole_traces_and_enough_processes(self):
        self.parts["launches"][0]["record_bytes"] = 0
        self.parts["torch_launches"].pop()
        self.assertEqual([each.verdict for each in self.not_met()], [results.UNKNOWN] * 3)

    def test_names_the_kernels_that_are_counted_differently(self):
        self.parts["torch"][1] |= {"kernels": 11, "by_name": {"k": 9, "other": 2}}
        done = self.render()
        self.assertEqual(done.returncode, 1)
        self.assertIn("| --- |\n| `other` | 0 | 2 |\n\n", done.stdout)


if __name__ == "__main__":
    unittest.main()
