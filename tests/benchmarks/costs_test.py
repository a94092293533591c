"""Real drivers and injected faults, as recorded on both cards, get the gate's right answer."""

import importlib
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benchmarks"))
costs = importlib.import_module("bench.driver_costs")
GATE = costs.Gate(Path(sys.argv[1]) / "gputime")


class Costs(unittest.TestCase):
    def test_drivers_590_and_595_are_slower_in_the_pointer_queries_alone(self):
        rows = list(costs.driver_rows(GATE))
        self.assertEqual(len(rows), 4)
        for row in rows:
            self.assertEqual(row["exit_code"], 1, row)
            self.assertEqual(sorted(row["slower"]), costs.POINTER_QUERIES, row)

    def test_every_injected_rise_exits_1(self):
        rows = list(costs.fault_rows(GATE))
        self.assertEqual(len(rows), 8)
        for row in rows:
            self.assertEqual(row["caught"], row["tried"], row)

    def test_runs_of_one_driver_pass(self):
        for drivers in costs.by_card("drivers/*").values():
            for runs in drivers.values():
                self.assertEqual(GATE.tally("", costs.pairs(runs))["exit_codes"], {"0": 6})


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
