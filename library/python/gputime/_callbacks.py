"""Lets C call Python functions, and brings their exceptions back."""

from collections.abc import Callable, Generator
from typing import Any

from gputime._native import Callback, CallbackFunction, TimerCallback, TimerFunction, Trial

Work = Callable[[], object]


class Callbacks:
    """The callbacks of one call into the library. They live as long as this does."""

    def __init__(self) -> None:
        self._raised: list[BaseException] = []
        self._kept: list[object] = []

    def of(self, work: Work) -> Callback:
        calls = _calls_of(lambda _: work(), self._raised)
        next(calls)
        callback = Callback(CallbackFunction(calls.__next__))
        self._kept.append(callback)
        return callback

    def of_timer(self, answer: Callable[[Trial], None]) -> TimerCallback:
        calls = _calls_of(lambda trial: answer(trial.contents), self._raised)
        next(calls)
        callback = TimerCallback(TimerFunction(calls.send))
        self._kept.append(callback)
        return callback

    def pass_on_exception(self) -> None:
        if self._raised:
            raise self._raised.pop()


def _calls_of(
    function: Callable[[Any], object], raised: list[BaseException]
) -> Generator[int, Any, None]:
    """Each step calls the function with what was sent, and yields C's return value.

    A signal that arrives in C is raised at Python's next instruction. In a function that would be
    before its `try`, where ctypes prints the exception and drops it. A generator resumes within it.
    """
    try:
        while True:
            function((yield 0))
    except GeneratorExit:
        return
    except BaseException as error:
        raised.append(error)
    while True:
        yield 1
