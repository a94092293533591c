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
        self._kept.append(CallbackFunction(self._start(lambda _: work()).__next__))
        return Callback(self._kept[-1])

    def of_timer(self, answer: Callable[[Trial], None]) -> TimerCallback:
        self._kept.append(TimerFunction(self._start(lambda trial: answer(trial.contents)).send))
        return TimerCallback(self._kept[-1])

    def _start(self, function: Callable[[Any], object]) -> Generator[int, Any, None]:
        calls = _calls_of(function, self._raised)
        next(calls)
        return calls

    def passing_on(self, status: int) -> int:
        """Returns the library's status, unless a callback has raised an exception."""
        if self._raised:
            raise self._raised.pop()
        return status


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
