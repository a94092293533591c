"""Synthetic traces: two threads that launch into a stream each, in nested ranges, and wait."""

from collections.abc import Iterator
from pathlib import Path

PID = 100
THREADS = (100, 101)
CALLS = ("cudaLaunchKernel_v7000", "cuLaunchKernel", "cudaStreamSynchronize_v3020")
KERNELS = [f"void synthetic::layer<{index}>(float*, int)" for index in range(40)]
LAUNCHES_A_LAYER = 10
LAYERS_A_STEP = 10
LAUNCHES_A_STEP = LAUNCHES_A_LAYER * LAYERS_A_STEP
STEP_NS = 1_000_000
# A buffer of 1 MiB holds about this many records.
HOST_RECORDS = 25_000
GPU_RECORDS = 4800


def add_step(number: int, host: list[str], gpu: list[str]) -> None:
    """The threads' steps overlap in time, and their correlation ids alternate."""
    turn, lane = divmod(number, len(THREADS))
    thread, now = THREADS[lane], turn * STEP_NS + lane
    correlation = turn * len(THREADS) * (LAUNCHES_A_STEP + 1) + lane + 1
    step = number * (LAYERS_A_STEP + 1)
    idle_at = now
    host.append(f"open {step} {now} {thread} step\n")
    for layer in range(1, LAYERS_A_STEP + 1):
        host.append(f"open {step + layer} {now + 100} {thread} layer {layer}\n")
        for _ in range(LAUNCHES_A_LAYER):
            # A call's record is made as it returns, so the driver's precedes the runtime's.
            host.append(f"call 1 {correlation} {now + 700} {now + 4500} {thread} 0\n")
            host.append(f"call 0 {correlation} {now + 200} {now + 5000} {thread} 0\n")
            start = max(idle_at + 500, now + 6000)
            idle_at = start + 3000 + correlation * 7919 % 5000
            name = len(CALLS) + correlation * 31 % len(KERNELS)
            gpu.append(
                f"kernel {name} {correlation} {start} {idle_at} 0 {7 + lane} 264 1 1 256 1 1 32\n"
            )
            correlation += len(THREADS)
            now += 5500
        host.append(f"close {step + layer} {now}\n")
    host.append(f"call 2 {correlation} {now + 100} {idle_at + 2000} {thread} 0\n")
    host.append(f"close {step} {idle_at + 2100}\n")


def process_lines(kernels: int) -> Iterator[str]:
    """Each thread and the GPU fill their own buffers, so the records arrive out of order."""
    if kernels % LAUNCHES_A_STEP:
        raise ValueError(f"{kernels} kernels are not a whole number of steps")
    yield f"process {PID} 0 synthetic\norigin 0\nresume 0\n"
    yield from (f"name {number} {name}\n" for number, name in enumerate([*CALLS, *KERNELS]))
    hosts: list[list[str]] = [[] for _ in THREADS]
    gpu: list[str] = []
    for number in range(kernels // LAUNCHES_A_STEP):
        host = hosts[number % len(THREADS)]
        add_step(number, host, gpu)
        for buffer, capacity in ((host, HOST_RECORDS), (gpu, GPU_RECORDS)):
            if len(buffer) >= capacity:
                yield "".join(buffer)
                buffer.clear()
    yield from ("".join(buffer) for buffer in (*hosts, gpu))
    yield "end\n"


def write_trace(path: Path, kernels: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("gputime.trace 1\ncommand synthetic\n")
        file.writelines(process_lines(kernels))
        file.write("ended exited with status 0\n")
