"""Tests the targets of the benchmark `models` on synthetic results."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benchmarks"))

from bench.model_cases import DEEP
from bench.model_targets import outcomes, tables
from bench.results import MET, MISSED, UNKNOWN, Results


def synthetic_parts():
    times = {"time_us": 900, "uncertainty_us": 9, "loop_us": 1010, "loop_uncertainty_us": 20}
    timers = {"ours_us": 900, "triton_us": 1000, "ours_s": 0.04, "triton_s": 0.1, "measure_s": 1}
    trials = [
        {"change": "5% more", "verdict": "slower"},
        {"change": "unchanged", "verdict": "same"},
        {"change": "5% more", "exit": 1},
        {"change": "unchanged", "exit": 0},
    ]
    parts = {
        case: [{"case": case, "plain_us": [1000, 1002], **times, **timers}, *trials * 100]
        for case in DEEP
    }
    entries = ("nothing", "do_bench")
    return parts | {"guest": [{"after": e, "graph_us": 455, "eager_us": 600} for e in entries]}


def not_met(parts):
    found = outcomes(Results({"parts": parts}, lambda _: []))
    return [(each.target, each.verdict) for each in found if each.verdict != MET]


class Models(unittest.TestCase):
    def test_good_results_meet_every_target(self):
        self.assertEqual(not_met(synthetic_parts()), [])
        (times,) = tables(Results({"parts": synthetic_parts()}, lambda _: []))
        self.assertIn("| vision* | 900.0 ± 9.0 | 1,010 ± 20 |", times)

    def test_each_target_can_be_missed(self):
        for part, places, change, target in (
            ("jax", [0], {"loop_us": 1040}, "within 3% of a plain loop"),
            ("jax", [0], {"loop_uncertainty_us": 40}, "uncertainty"),
            ("jax", [0], {"ours_s": 0.06}, "twice as soon"),
            ("jax", range(1, 25, 4), {"verdict": "unclear"}, "rank finds"),
            ("jax", range(2, 10, 4), {"verdict": "faster"}, "get a winner"),
            ("jax", range(3, 27, 4), {"exit": 3}, "compare finds"),
            ("jax", range(4, 12, 4), {"exit": 1}, "exits 1"),
            ("jax", range(4, 28, 4), {"exit": 3}, "exits 0"),
            ("guest", [1], {"graph_us": 544}, "graph"),
        ):
            parts = synthetic_parts()
            for place in places:
                parts[part][place] = parts[part][place] | change
            with self.subTest(target):
                ((missed, outcome),) = not_met(parts)
                self.assertEqual((target in missed, outcome), (True, MISSED))

    def test_too_few_trials_meet_nothing(self):
        parts = synthetic_parts()
        del parts["jax"][1:]
        self.assertEqual([outcome for _, outcome in not_met(parts)], [UNKNOWN] * 5)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
