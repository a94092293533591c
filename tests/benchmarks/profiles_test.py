"""Tests the benchmarks `profiles` and `agreement` on synthetic data.

Usage: profiles_test.py FOLDER-OF-THE-PROGRAMS
"""

import importlib
import sys
import unittest
from argparse import Namespace
from pathlib import Path

PROGRAMS = Path(sys.argv.pop(1)).resolve()
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benchmarks"))
reading = importlib.import_module("bench.profile_reading")
agreement = importlib.import_module("bench.profile_agreement")
results = importlib.import_module("bench.results")


def verdicts(benchmark, part, rows):
    found = benchmark.outcomes(results.Results({"parts": {part: rows}}, lambda _: []))
    return [each.verdict for each in found]


class Profiles(unittest.TestCase):
    def test_gputime_reads_both_forms_and_a_peer_that_fails_is_a_problem(self):
        options = Namespace(programs=PROGRAMS, sizes=[1], hta_python="false")
        rows = list(reading.rows_of(reading.READING, options))
        timed = {(row["way"], row["form"]) for row in rows if "wall_s" in row}
        self.assertEqual(timed, {(reading.GPUTIME, form) for form in reading.FORMS})
        self.assertEqual({row["way"] for row in rows if "problem" in row}, {reading.HTA})

    def test_each_target_of_reading_can_be_missed(self):
        for own, peer_s, expected in (
            ({"wall_s": 10, "peak_mb": 300}, 50, [results.MET, results.MET]),
            ({"wall_s": 10, "peak_mb": 1001}, 49, [results.MISSED, results.MISSED]),
            ({"wall_s": 31, "peak_mb": 300}, 200, [results.MISSED, results.MET]),
        ):
            case = {"form": "json", "size_mb": reading.TARGET_MB}
            rows = [case | own | {"way": reading.GPUTIME}]
            rows.append(case | {"way": reading.HTA, "wall_s": peer_s})
            found = verdicts(reading, reading.READING, rows)
            self.assertEqual(found, expected + [results.UNKNOWN] * 2)

    def test_only_the_same_finding_on_both_sides_agrees(self):
        one = [{"id": "idle_gpu", "part": "syncing", "size_ms": 1}]
        for trace, profile, expected in (
            (one, one, results.MET),
            (one, [one[0] | {"part": "launching"}], results.MISSED),
            ([], [], results.MISSED),
        ):
            rows = [{"cause": "slow_loader", "trace": trace, "profile": profile}]
            found = verdicts(agreement, agreement.PART, rows)
            self.assertEqual(found[:2], [expected, results.UNKNOWN])


if __name__ == "__main__":
    unittest.main()
