"""What the programs with a planted cause share. Each loop has a clean twin with the same GPU work.

The truth is how much longer the recorded loop takes than the twin, by the program's own clock.
"""

import argparse
import ctypes
import json
import time
from collections.abc import Callable

# Runs the loop, with the cause if the argument is true, and waits for the GPU.
Loop = Callable[[bool], None]

# Long enough that a framework's start-up no longer dwarfs the loop.
WHOLE_RUN_S = 2.0


def seconds_of(loop: Loop, planted: bool) -> float:
    start = time.perf_counter()
    loop(planted)
    return time.perf_counter() - start


def switch_profiler(function: str) -> None:
    """The call needs a current context, which JAX does not leave on the main thread."""
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: object) -> None:
        if result := getattr(driver, name)(*arguments):
            raise RuntimeError(f"{name} returned error {result}")

    context = ctypes.c_void_p()
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxPushCurrent_v2", context)
    call(function)
    call("cuCtxPopCurrent_v2", ctypes.byref(context))


def main(causes: dict[str, Callable[[], Loop]], version: str) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cause", choices=causes)
    parser.add_argument(
        "variant",
        choices=["planted", "twin", "whole"],
        help="the first two are for --from-start off; `whole` is a long twin, traced from the start",
    )
    parser.add_argument("--profile", help="record with PyTorch's profiler instead, into this file")
    options = parser.parse_args()
    loop = causes[options.cause]()
    planted = options.variant == "planted"
    # The first run warms up all that the recorded run uses.
    loop(planted)
    loop(False)
    twin_s = seconds_of(loop, False)
    figures = {"version": version, "twin_ms": twin_s * 1e3}
    if options.variant == "whole":
        for _ in range(round(WHOLE_RUN_S / twin_s)):
            loop(False)
    elif options.profile:
        from torch import profiler  # type: ignore[import-not-found, unused-ignore]  # noqa: PLC0415

        with profiler.profile(record_shapes=True) as profile:
            figures["truth_ms"] = (seconds_of(loop, planted) - twin_s) * 1e3
        profile.export_chrome_trace(options.profile)
    else:
        switch_profiler("cuProfilerStart")
        recorded_s = seconds_of(loop, planted)
        switch_profiler("cuProfilerStop")
        figures["truth_ms"] = (recorded_s - twin_s) * 1e3
    print(json.dumps(figures))
