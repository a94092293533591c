"""The peers: the timers of Triton, PyTorch and CuPy, each with its default settings."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass

from bench.timers_module import Native


@dataclass(frozen=True)
class Peer:
    version: str
    # Takes a suggested number of launches, and returns readings in ns.
    read_ns: Callable[[int], list[float]]
    # If false, a reading is the mean of many launches.
    reads_each_launch: bool = True


def from_triton(native: Native, function: str) -> Peer:
    torch = importlib.import_module("torch")
    triton = importlib.import_module("triton")
    bench = getattr(importlib.import_module("triton.testing"), function)
    graph = function == "do_bench_cudagraph"
    stream = torch.cuda.current_stream().cuda_stream
    # A graph is captured on a stream of its own.
    launch = native.launcher(lambda: torch.cuda.current_stream().cuda_stream if graph else stream)
    return Peer(
        f"Triton {triton.__version__}",
        lambda _: [milliseconds * 1e6 for milliseconds in bench(launch, return_mode="all")],
        reads_each_launch=not graph,
    )


def torch_profiler(native: Native) -> Peer:
    torch = importlib.import_module("torch")
    profiler = importlib.import_module("torch.profiler")
    stream = torch.cuda.current_stream().cuda_stream
    launch = native.launcher(lambda: stream)

    def read_ns(launches: int) -> list[float]:
        with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as profile:
            for _ in range(launches):
                launch()
            torch.cuda.synchronize()
        return [
            event.time_range.elapsed_us() * 1e3
            for event in profile.events()
            if event.device_type == torch.autograd.DeviceType.CUDA and "gputime" in event.name
        ]

    return Peer(f"PyTorch {torch.__version__}", read_ns)


def cupy_benchmark(native: Native) -> Peer:
    cupy = importlib.import_module("cupy")
    profiler = importlib.import_module("cupyx.profiler")
    stream = cupy.cuda.get_current_stream().ptr
    launch = native.launcher(lambda: stream)

    def read_ns(launches: int) -> list[float]:
        # CuPy's default of 10,000 launches would take minutes for the longest kernel.
        result = profiler.benchmark(launch, n_repeat=launches)
        return [float(seconds) * 1e9 for seconds in result.gpu_times[0]]

    return Peer(f"CuPy {cupy.__version__}", read_ns)


PEERS: dict[str, Callable[[Native], Peer]] = {
    "do_bench": lambda native: from_triton(native, "do_bench"),
    "do_bench_cudagraph": lambda native: from_triton(native, "do_bench_cudagraph"),
    "torch.profiler": torch_profiler,
    "cupyx.profiler.benchmark": cupy_benchmark,
}
