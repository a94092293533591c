"""Times and ranks GPU work, with an uncertainty, and tests other timers.

print(gputime.measure(lambda: a @ b))
print(gputime.rank({"fused": fused, "plain": plain}))
print(gputime.audit(triton.testing.do_bench))
"""

from gputime import adapters
from gputime._auditing import audit
from gputime._measuring import do_bench, load, measure, rank
from gputime._native import Error
from gputime._results import MethodTiming, Notice, Ranking, Ratio, ScoreCard, Timing

__all__ = [
    "Error",
    "MethodTiming",
    "Notice",
    "Ranking",
    "Ratio",
    "ScoreCard",
    "Timing",
    "adapters",
    "audit",
    "do_bench",
    "load",
    "measure",
    "rank",
]
