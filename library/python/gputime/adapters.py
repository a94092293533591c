"""Well-known timers as functions that take work and return milliseconds, for `gputime.audit`.

Each uses its tool as the tool's manual shows it. A framework is imported when its timer is called.
"""

import ctypes
import functools
import statistics
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from gputime._callbacks import Work
from gputime._do_bench import do_bench
from gputime._native import Error

# For the tools that leave the count to their caller. CuPy's default of 10,000 would take 100 s for
# the longest kernel.
REPEATS = 24
WARM_UPS = 3
# The profiler can drop the first records of a short profile, which its user would see in the table.
PROFILER_TRIES = 5


@dataclass(frozen=True)
class Adapter:
    """A timer, what its makers say that it measures, and the packages that it needs."""

    timer: Callable[[Work], float]
    claim: str
    packages: tuple[str, ...] = ()


def _repeat(work: Work, times: int) -> None:
    for _ in range(times):
        work()


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _wait_for_gpu() -> None:
    if status := _driver().cuCtxSynchronize():
        raise Error(f"cuCtxSynchronize failed with error {status}")


def _warm_up(work: Work) -> None:
    _repeat(work, WARM_UPS)
    _wait_for_gpu()


def triton_do_bench(work: Work) -> float:
    return float(import_module("triton.testing").do_bench(work))


def triton_do_bench_cudagraph(work: Work) -> float:
    return float(import_module("triton.testing").do_bench_cudagraph(work))


def inductor_benchmarker(work: Work) -> float:
    benchmarker = import_module("torch._inductor.runtime.benchmarking").benchmarker
    return float(benchmarker.benchmark_gpu(work))


def torch_benchmark(work: Work) -> float:
    timer = import_module("torch.utils.benchmark").Timer("work()", globals={"work": work})
    return float(timer.timeit(REPEATS).mean) * 1e3


def torch_events(work: Work) -> float:
    cuda = import_module("torch").cuda
    start, end = cuda.Event(enable_timing=True), cuda.Event(enable_timing=True)
    _warm_up(work)
    start.record()
    _repeat(work, REPEATS)
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / REPEATS


def torch_profiler(work: Work) -> float:
    torch = import_module("torch")
    _warm_up(work)
    for _ in range(PROFILER_TRIES):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            _repeat(work, REPEATS)
            torch.cuda.synchronize()
        on_gpu = [e for e in profile.events() if e.device_type == torch.autograd.DeviceType.CUDA]
        if on_gpu and len(on_gpu) % REPEATS == 0:
            return float(sum(each.time_range.elapsed_us() for each in on_gpu)) / 1e3 / REPEATS
    raise Error(f"torch.profiler lost records in each of {PROFILER_TRIES} tries")


def cupy_benchmark(work: Work) -> float:
    result = import_module("cupyx.profiler").benchmark(work, n_repeat=REPEATS)
    return float(statistics.median(result.gpu_times[0])) * 1e3


def _by_host_clock(work: Work, finish: Callable[[], None]) -> float:
    _warm_up(work)
    start = time.perf_counter()
    _repeat(work, REPEATS)
    finish()
    return (time.perf_counter() - start) * 1e3 / REPEATS


def host_clock(work: Work) -> float:
    return _by_host_clock(work, lambda: None)


def synced_host_clock(work: Work) -> float:
    return _by_host_clock(work, _wait_for_gpu)


def gputime_do_bench(work: Work) -> float:
    with warnings.catch_warnings():
        # It rightly warns of the work whose first call is slow.
        warnings.simplefilter("ignore", RuntimeWarning)
        return do_bench(work)


# The names are short, because they head the score card's columns.
ADAPTERS = {
    "triton": Adapter(
        triton_do_bench,
        "triton.testing.do_bench: the mean time between events around each call, with the L2 "
        "flushed before it.",
        ("triton", "torch"),
    ),
    "cudagraph": Adapter(
        triton_do_bench_cudagraph,
        "triton.testing.do_bench_cudagraph: many calls replayed as one graph, to leave the host out.",
        ("triton", "torch"),
    ),
    "inductor": Adapter(
        inductor_benchmarker,
        "Inductor's benchmarker.benchmark_gpu: the least time between events, with the L2 flushed.",
        ("torch", "triton"),
    ),
    "torch": Adapter(
        torch_benchmark,
        f"torch.utils.benchmark.Timer.timeit: the wall time of {REPEATS} calls and a sync.",
        ("torch",),
    ),
    "events": Adapter(
        torch_events, f"One pair of torch.cuda.Event around {REPEATS} calls.", ("torch",)
    ),
    "profiler": Adapter(
        torch_profiler,
        f"torch.profiler: the GPU time of each kernel, copy and memset in {REPEATS} calls, added up.",
        ("torch",),
    ),
    "cupy": Adapter(
        cupy_benchmark,
        f"cupyx.profiler.benchmark: the time between events around each of {REPEATS} calls, of "
        "which this is the median.",
        ("cupy",),
    ),
    "host": Adapter(
        host_clock,
        f"time.perf_counter around {REPEATS} calls, without a sync. It is a common mistake, and "
        "must fail.",
    ),
    "synced": Adapter(
        synced_host_clock, f"time.perf_counter around {REPEATS} calls and a sync of the device."
    ),
    "gputime": Adapter(
        gputime_do_bench,
        "gputime.do_bench: the GPU's time for one call, without the timer's offset, with the L2 "
        "flushed.",
        ("gputime",),
    ),
}
