"""CuPy loops for a blind test. Usage: unseen_cupy.py CAUSE planted|twin|whole

Each docstring gives the expected diagnosis, model-labelled before any run.
"""

import time

import cupy  # type: ignore[import-not-found, unused-ignore]
import numpy as np  # type: ignore[import-not-found, unused-ignore]
from planted_cause import Loop, main

runtime = cupy.cuda.runtime
# A pass over these floats takes about 0.8 ms on an H100.
FLOATS = 256 << 20
THREADS = 1024
FULL_GRID = 8192

SOURCE = """
extern "C" __global__ void relax(float* values, int count) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        values[i] = 0.5f * values[i] + 0.5f;
}

extern "C" __global__ void iterate_map(float* states, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = states[i];
    for (int step = 0; step < steps; ++step)
        x = 3.7f * x * (1.0f - x);
    states[i] = x;
}
"""
relax_kernel = cupy.RawKernel(SOURCE, "relax")
iterate_map = cupy.RawKernel(SOURCE, "iterate_map")


def new_field() -> cupy.ndarray:
    field = cupy.ones(FLOATS, dtype=cupy.float32)
    # Non-blocking streams would not wait for the fill.
    runtime.deviceSynchronize()
    return field


def relax(field: cupy.ndarray, passes: int, blocks: int = FULL_GRID) -> None:
    for _ in range(passes):
        relax_kernel((blocks,), (THREADS,), (field, cupy.int32(field.size)))


def small_grid() -> Loop:
    """A grid-stride kernel is launched with 48 blocks, as for a smaller GPU; the twin uses 8192.

    A correct diagnosis names the kernel `relax` and its grid, which leaves most of the
    multiprocessors empty. There are no gaps between kernels.
    """
    field = new_field()

    def loop(planted: bool) -> None:
        relax(field, 70, 48 if planted else FULL_GRID)
        runtime.deviceSynchronize()

    return loop


def default_stream_barrier() -> Loop:
    """Four streams should overlap, but a tiny counter is updated in the legacy default stream.

    A correct diagnosis names that default-stream work (`cupy_add`), which makes the `iterate_map`
    kernels of the four streams run one at a time. The twin counts in each worker's own stream.
    """
    blocks, threads = 32, 128
    streams = [cupy.cuda.Stream() for _ in range(4)]
    states = [cupy.full(blocks * threads, 0.3, dtype=cupy.float32) for _ in streams]
    counters = [cupy.zeros(1, dtype=cupy.int32) for _ in streams]
    # Two dependent operations a step make this about 1 ms.
    steps = cupy.int32(250_000)

    def loop(planted: bool) -> None:
        for _ in range(54):
            for stream, state, counter in zip(streams, states, counters, strict=True):
                with stream:
                    iterate_map((blocks,), (threads,), (state, steps))
                with cupy.cuda.Stream.null if planted else stream:
                    cupy.add(counter, 1, out=counter)
        runtime.deviceSynchronize()

    return loop


def pinning_every_step() -> Loop:
    """Each step page-locks its 128 MiB input and unlocks it again; the twin's stays locked.

    A correct diagnosis names cudaHostRegister and cudaHostUnregister, during which the GPU idles,
    not the upload or the synchronization, which the twin has too.
    """
    size = 128 << 20
    field = new_field()
    uploaded = cupy.empty(size, dtype=cupy.uint8)
    # NumPy's own arrays ask for huge pages, which would make the cost depend on their supply.
    pageable, locked = (np.frombuffer(bytearray(b"1") * size, np.uint8) for _ in range(2))
    runtime.hostRegister(locked.ctypes.data, size, 0)
    upload, compute = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))

    def loop(planted: bool) -> None:
        address = (pageable if planted else locked).ctypes.data
        for _ in range(10):
            if planted:
                runtime.hostRegister(address, size, 0)
            runtime.memcpyAsync(
                uploaded.data.ptr, address, size, runtime.memcpyHostToDevice, upload.ptr
            )
            with compute:
                relax(field, 7)
            runtime.deviceSynchronize()
            if planted:
                runtime.hostUnregister(address)

    return loop


def blocking_callback() -> Loop:
    """A host function in the stream reports each step, and blocks for 5 ms; the twin has none.

    A correct diagnosis names the host functions (cudaLaunchHostFunc), which hold back kernels
    that were launched long before. The launching thread and its final wait are innocent.
    """
    field = new_field()
    stream = cupy.cuda.Stream(non_blocking=True)

    def loop(planted: bool) -> None:
        with stream:
            for _ in range(24):
                relax(field, 3)
                if planted:
                    # The sleep stands for a write to a slow log.
                    stream.launch_host_func(time.sleep, 0.005)
        stream.synchronize()

    return loop


CAUSES = (small_grid, default_stream_barrier, pinning_every_step, blocking_callback)
main({cause.__name__: cause for cause in CAUSES}, f"CuPy {cupy.__version__}")
