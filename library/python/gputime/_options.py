"""The options of `measure` and `rank`. scripts/options generates this from gputime.hpp."""

from collections.abc import Sequence
from typing import Literal, TypedDict

Time = Literal["gpu", "loop"]


class Options(TypedDict, total=False):
    name: str | None
    methods: Sequence[str] | None
    precision: float | None
    min_samples: int | None
    max_samples: int | None
    time_limit_s: float | None
    inspect: bool | None
    bytes: float | None
    operations: float | None
    until_timed: bool | None
    margin: float | None
    by: Time | None
    loop: bool | None
    calls: int | None
    hurry: bool | None


DESCRIPTION = """
    Options, with their defaults:

    name (kernel): The title of the table. `gputime compare` also pairs records by this name.
    methods (none): The methods to use. If this is empty, all six are used.
    cache (warm): `flushed` pushes out persisting lines and reads twice the L2's size before each
        sample of the GPU's time. Reading leaves no dirty lines for the work to write back.
    set_up (none): Runs and finishes before every call of the work, and before the flush. It is not
        timed.
    precision (0.01): Sampling stops once the typical reading is known to this share of itself, or
        to 0.1 µs or one step of the clock. The loop stops at twice this share.
    min_samples (31): At least 9. Each batch doubles the number of samples. In a ranking these count
        rounds.
    max_samples (1000): At most 100,000.
    time_limit_s (1 s): The limit for each method, and for the loop. It overrides `min_samples`, but
        an interval needs nine samples, so those are always taken.
    inspect (true): Whether CUPTI traces one call to see what it launches. Without that the answer
        comes sooner, with fewer notices and a wider uncertainty.
    stream (none): The stream that the work is given. Without one, C and C++ use a stream of
        gputime's own, and Python the framework's current one.
    regime (burst): `burst` times the work on a rested GPU, and `sustained` once its own load has
        settled the clock.
    bytes (0): What one call moves, for a rate.
    operations (0): What one call computes, for a rate.
    until_timed (false): Tries `events_gated`, `cupti_concurrent` and `host_synced`, as far as
        `methods` allows, and stops at the first that gives a time. `rank` always does, and Python
        unless given `methods`.
    margin (0.005): For `rank`: two GPU times that differ by at most this share, or by 50 ns, are
        the same.
    by (none): For `rank`: the time that decides, `gpu` or `loop`. By default both count.
    loop (true): Whether to time the work in a back-to-back loop too.
    calls (none): For `measure`: calls the work exactly this often, whatever the readings show, as a
        collective needs on every rank. At least 40. It replaces the limits on samples and time.
    hurry (false): For `measure`: puts an early answer before a narrow interval, as `do_bench` does.
        Long work then gets as few as two samples, and rests only within `time_limit`.
"""
