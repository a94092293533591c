"""Audits of well-known timers on a GPU. Usage: GPUTIME_TEST_ON_GPU=1 peers_test.py"""

import os
import sys
import unittest

SKIPPED = 77
if os.environ.get("GPUTIME_TEST_ON_GPU") != "1":
    print("set GPUTIME_TEST_ON_GPU=1 on a machine with an idle GPU")
    sys.exit(SKIPPED)

import gputime  # noqa: E402
from gputime import adapters  # noqa: E402


def failures(card):
    return {check for check, verdict in card.verdicts.items() if verdict == "fail"}


class Audit(unittest.TestCase):
    def assert_habits(self, card, **habits):
        self.assertEqual({key: card.habits[key] for key in habits}, habits, str(card))

    def test_gputime_passes_strictly(self):
        card = gputime.audit(adapters.gputime_do_bench, strict=True)
        self.assertEqual(set(card.verdicts.values()), {"pass"}, str(card))
        self.assert_habits(card, cache="cold", host_delay="left out", statistic="mean")

    def test_triton_misses_only_a_stream_that_is_not_joined(self):
        card = gputime.audit(adapters.triton_do_bench)
        self.assertTrue(card.passed, str(card))
        self.assert_habits(card, cache="cold", host_delay="included", overlap="span")
        strict = gputime.audit(adapters.triton_do_bench, strict=True)
        self.assertEqual(failures(strict), {"audit.sees.unjoined_stream"}, str(strict))

    def test_the_work_can_be_captured_by_pytorch(self):
        card = gputime.audit(adapters.triton_do_bench_cudagraph)
        self.assertTrue(card.passed, str(card))
        covering = {verdict for check, verdict in card.verdicts.items() if ".covers." in check}
        self.assertEqual(covering, {"pass"}, str(card))
        self.assert_habits(card, cache="warm", host_delay="left out", gap="span")

    def test_a_host_clock_without_a_sync_fails(self):
        card = gputime.audit(adapters.host_clock)
        self.assertLessEqual({"audit.rate", "audit.covers.kernel"}, failures(card), str(card))

    def test_a_timer_that_is_three_percent_short_fails(self):
        card = gputime.audit(lambda work: 0.97 * adapters.torch_events(work))
        self.assertEqual(failures(card), {"audit.rate"}, str(card))

    def test_ten_audits_agree(self):
        cards = [gputime.audit(adapters.torch_events, progress=False) for _ in range(10)]
        self.assertEqual([card.verdicts for card in cards], [cards[0].verdicts] * 10)


if __name__ == "__main__":
    unittest.main()
