"""Hands the library's witnessed work to a timer. Every decision is the library's."""

import json
import math
import traceback
from collections.abc import Callable, Iterable
from typing import Any, Literal, SupportsFloat

from gputime._callbacks import Callbacks, Work
from gputime._frameworks import handle_of
from gputime._native import Error, Result, Trial, check, library
from gputime._results import ScoreCard

Timer = Callable[[Work], SupportsFloat]
Unit = Literal["s", "ms", "us", "ns"]


def _as_number(answer: Any) -> float:
    """Takes a scalar of NumPy or PyTorch too. The library reports NaN as not a number."""
    try:
        return math.nan if isinstance(answer, str | bytes | bool) else float(answer)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return math.nan


def answering(timer: Timer) -> Callable[[Trial], None]:
    """An Exception is the timer's refusal. Anything else, such as Ctrl-C, stops the audit."""
    refusal = b""

    def answer(trial: Trial) -> None:
        # The library reads the text after this function has returned.
        nonlocal refusal
        launch, data, lent = trial.launch, trial.data, True

        def work(*, stream: object = None) -> None:
            if not lent:
                raise Error("the work was called after its timer had returned")
            check(launch(handle_of(stream), data))

        try:
            trial.duration = _as_number(timer(work))
        except Exception as error:
            words = " ".join("".join(traceback.format_exception_only(error)).split())
            trial.refusal = refusal = words.encode(errors="replace").replace(b"\0", b" ")
        finally:
            lent = False

    return answer


def audit(
    timer: Timer,
    unit: Unit = "ms",
    strict: bool = False,
    *,
    must_see: Iterable[str] = (),
    name: str | None = None,
    progress: bool = True,
) -> ScoreCard:
    """Tests a timer on work of known duration.

    `timer(work)` returns how long one call of `work` takes, in `unit`. `work` has no arguments,
    launches on the current stream of PyTorch or CuPy, and can be captured in a graph. `must_see`
    names the blind spots that are failures: "unjoined_stream" and "occasional_work". `strict` makes
    all of them failures. Raises Error if there is no usable GPU.
    """
    if not callable(timer):
        raise TypeError(f"the timer must be a function of the work, not {type(timer).__name__}")
    options = {
        "name": getattr(timer, "__name__", "timer") if name is None else name,
        "unit": unit,
        "strict": strict,
        "must_see": [must_see] if isinstance(must_see, str) else list(must_see),
        "progress": progress,
    }
    callbacks = Callbacks()
    c_timer = callbacks.of_timer(answering(timer))
    text = json.dumps(options).encode()
    result = Result(lambda out: callbacks.passing_on(library().gputime_audit(c_timer, text, out)))
    return ScoreCard(result, result.report())
