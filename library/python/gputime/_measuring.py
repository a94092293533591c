"""The functions that time work. Every decision is the library's."""

import functools
import json
import math
import operator
import os
import statistics
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from ctypes import c_char_p
from typing import Any

from gputime._callbacks import Callbacks, Work
from gputime._frameworks import fully_queued, handle_of, made_current
from gputime._native import Callback, Result, c_text, library
from gputime._results import Cache, Ranking, Regime, ScoreCard, Timing

# These make a bare number misleading.
WARNED_NOTICES = ("launch_failed", "launches_nothing", "does_less_later", "gpu_shared")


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
    callbacks = Callbacks()
    c_works = [callbacks.of(fully_queued(work, role)) for role, work in works.items()]
    c_set_up = None if set_up is None else callbacks.of(fully_queued(set_up, "set_up"))
    given = {key: value for key, value in options.items() if value is not None}
    for key, value in given.items():
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError(f"{key} must be a finite number, not {value}")
    text = json.dumps({**given, "stream": handle_of(stream)}, default=_plain_number).encode()
    array = (Callback * len(c_works))(*c_works)
    with made_current(stream):
        return Result(lambda out: callbacks.passing_on(call(array, c_set_up, text, out)))


def measure(
    work: Work,
    cache: Cache = "warm",
    regime: Regime = "burst",
    set_up: Work | None = None,
    stream: object = None,
    *,
    name: str | None = None,
    bytes: float | None = None,
    operations: float | None = None,
    methods: Sequence[str] | None = None,
    inspect: bool = True,
    precision: float | None = None,
    min_samples: int | None = None,
    max_samples: int | None = None,
    time_limit_s: float | None = None,
) -> Timing:
    """Calls `work` many times, and returns how long the GPU takes for one call.

    `set_up` runs before every call, and is not timed. `stream` is by default the current stream of
    PyTorch or CuPy. Without `methods`, the first method that can time the work is used.
    `inspect=False` answers sooner, and notices less. Raises Error if there is no usable GPU, and
    passes on whatever the work raises.
    """
    options = {**locals(), "work": None, "until_timed": methods is None}
    result = _run(library().gputime_measure, {"work": work}, options)
    return Timing(result, result.report()["kernels"][0])


def rank(
    candidates: Mapping[str, Work],
    cache: Cache = "warm",
    regime: Regime = "burst",
    set_up: Work | None = None,
    stream: object = None,
    *,
    name: str | None = None,
    margin: float | None = None,
    bytes: float | None = None,
    operations: float | None = None,
    methods: Sequence[str] | None = None,
    inspect: bool = True,
    min_samples: int | None = None,
    max_samples: int | None = None,
    time_limit_s: float | None = None,
) -> Ranking:
    """Times the candidates in rounds, until every pair has a verdict or a limit is reached.

    Two times are the same if they differ by at most `margin`, which is 0.005 by default, or by
    50 ns. The other options are those of `measure`, and the samples count rounds.
    """
    options = {**locals(), "candidates": None}
    if not isinstance(candidates, Mapping) or not all(isinstance(key, str) for key in candidates):
        raise TypeError('the candidates must map names to work, as in {"a": work_a, "b": work_b}')
    names = (c_char_p * len(candidates))(*(c_text(key.encode()) for key in candidates))
    works = {f"the candidate {key!r}": work for key, work in candidates.items()}
    result = _run(functools.partial(library().gputime_rank, len(names), names), works, options)
    return Ranking(result, result.report())


def load(path: str | os.PathLike[str]) -> Timing | Ranking | ScoreCard:
    """Reads a record that `save` wrote. It needs no GPU."""
    result = Result(lambda out: library().gputime_load(c_text(path), out))
    report = result.report()
    if report["format"] == "gputime.audit":
        return ScoreCard(result, report)
    return Ranking(result, report) if report["rankings"] else Timing(result, report["kernels"][0])


def _quantile(ordered: Sequence[float], share: float) -> float:
    place = share * (len(ordered) - 1)
    below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
    return below + (above - below) * (place % 1)


def do_bench(
    fn: Work,
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> float | list[float]:
    """Replaces `triton.testing.do_bench`, and gives calibrated times in ms, with a flushed L2.

    `rep` limits the sampling, in ms. `warmup` has no effect, since gputime always warms up. The
    "mean" leaves out the timer's outliers, unless the calls themselves differ.
    """
    modes: dict[str, Callable[[list[float]], float | list[float]]] = {
        "min": min,
        "max": max,
        "median": statistics.median,
        "all": list,
    }
    if return_mode not in ("mean", *modes):
        raise ValueError(f"return_mode must be mean, min, max, median or all, not {return_mode!r}")
    if quantiles is not None and not all(0 <= each <= 1 for each in quantiles):
        raise ValueError("quantiles must be from 0 to 1")
    tensors = [] if grad_to_none is None else list(grad_to_none)

    def drop_gradients() -> None:
        for tensor in tensors:
            tensor.grad = None

    timing = measure(
        fn,
        cache="flushed",
        set_up=drop_gradients if tensors else None,
        inspect=False,
        time_limit_s=max(rep, 1e-3) / 1e3,
    )
    samples_ms = [each / 1e3 for each in timing.samples_us]
    for notice in timing.notices:
        if notice.kind in WARNED_NOTICES:
            warnings.warn(f"gputime: {notice.message}", RuntimeWarning, stacklevel=2)
    if quantiles is not None:
        found = [_quantile(sorted(samples_ms), float(each)) for each in quantiles]
        return found[0] if len(found) == 1 else found
    return (
        (timing.time_us or 0.0) / 1e3 if return_mode == "mean" else modes[return_mode](samples_ms)
    )
