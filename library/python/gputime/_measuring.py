"""The functions that time work. Every decision is the library's."""

from __future__ import annotations

import functools
import json
import math
import operator
import os
import sys
from collections.abc import Callable, Mapping
from ctypes import c_char_p
from typing import TYPE_CHECKING, Any

from gputime._callbacks import Callbacks, Work
from gputime._frameworks import LateLaunches, handle_of, made_current
from gputime._native import Callback, Result, c_text, library
from gputime._options import DESCRIPTION, Options
from gputime._results import Cache, Ranking, Regime, ScoreCard, Timing

if sys.version_info >= (3, 11):
    from typing import Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack


def _plain_number(value: Any) -> float:
    """For NumPy's and PyTorch's scalars, which the json module refuses."""
    try:
        return operator.index(value)
    except TypeError:
        return float(value)


def _run(call: Callable[..., int], works: Mapping[str, Work], options: dict[str, Any]) -> Result:
    """`call` takes the works, the set-up, the options and the place for the result.

    `options` has the caller's arguments by name. Those that are None are left to the library.
    """
    set_up, stream = options.pop("set_up"), options.pop("stream")
    if unknown := options.keys() - {"cache", "regime", *Options.__annotations__}:
        raise TypeError(f"there is no option {min(unknown)}; help(gputime.measure) lists them")
    callbacks, late = Callbacks(), LateLaunches()
    c_works = [callbacks.of(late.watching(work, role)) for role, work in works.items()]
    c_set_up = None if set_up is None else callbacks.of(late.watching(set_up, "set_up"))
    c_barrier = callbacks.of(barrier) if (barrier := late.barrier()) else None
    given = {key: value for key, value in options.items() if value is not None}
    for key, value in given.items():
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError(f"{key} must be a finite number, not {value}")
    text = json.dumps({**given, "stream": handle_of(stream)}, default=_plain_number).encode()
    array = (Callback * len(c_works))(*c_works)
    try:
        with made_current(stream):
            library().gputime_set_launch_barrier(c_barrier)
            return Result(lambda out: callbacks.passing_on(call(array, c_set_up, text, out)))
    finally:
        library().gputime_set_launch_barrier(None)


def measure(
    work: Work,
    cache: Cache = "warm",
    regime: Regime = "burst",
    set_up: Work | None = None,
    stream: object = None,
    **options: Unpack[Options],
) -> Timing:
    """Calls `work` many times, and returns its time on the GPU and its time in a loop.

    `work` takes no arguments, queues GPU work and returns. Raises Error if there is no usable GPU,
    and ValueError for a bad option or work on another GPU. Whatever the work raises is passed on.
    """
    given = {"cache": cache, "regime": regime, "set_up": set_up, "stream": stream, **options}
    if given.get("until_timed") is None:
        given["until_timed"] = options.get("methods") is None
    result = _run(library().gputime_measure, {"work": work}, given)
    return Timing(result, result.report()["kernels"][0])


def rank(
    candidates: Mapping[str, Work],
    cache: Cache = "warm",
    regime: Regime = "burst",
    set_up: Work | None = None,
    stream: object = None,
    **options: Unpack[Options],
) -> Ranking:
    """Times the candidates in rounds, until every pair has a verdict or a limit is reached.

    If one candidate is faster on the GPU and the other in a loop, neither wins, unless `by` chooses.
    Raises as `measure` does.
    """
    if not isinstance(candidates, Mapping) or not all(isinstance(key, str) for key in candidates):
        raise TypeError('the candidates must map names to work, as in {"a": work_a, "b": work_b}')
    given = {"cache": cache, "regime": regime, "set_up": set_up, "stream": stream, **options}
    names = (c_char_p * len(candidates))(*(c_text(key.encode()) for key in candidates))
    works = {f"the candidate {key!r}": work for key, work in candidates.items()}
    result = _run(functools.partial(library().gputime_rank, len(names), names), works, given)
    return Ranking(result, result.report())


measure.__doc__ = f"{measure.__doc__}{DESCRIPTION}"
rank.__doc__ = f"{rank.__doc__}{DESCRIPTION}"


def load(path: str | os.PathLike[str]) -> Timing | Ranking | ScoreCard:
    """Reads a record that `save` wrote. It needs no GPU."""
    result = Result(lambda out: library().gputime_load(c_text(path), out))
    report = result.report()
    if report["format"] == "gputime.audit":
        return ScoreCard(result, report)
    return Ranking(result, report) if report["rankings"] else Timing(result, report["kernels"][0])
