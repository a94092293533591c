"""An ordinary CuPy program: heat spreads over a plate, in NVTX ranges."""

import json

import cupy  # type: ignore[import-not-found, unused-ignore]
from cupyx.profiler import time_range  # type: ignore[import-not-found, unused-ignore]

WIDTH = 2048
SWEEPS = 50

plate = cupy.zeros((WIDTH, WIDTH), dtype=cupy.float32)
plate[0] = 1
with time_range("relax"):
    for _ in range(SWEEPS):
        around = plate[:-2, 1:-1] + plate[2:, 1:-1] + plate[1:-1, :-2] + plate[1:-1, 2:]
        plate[1:-1, 1:-1] = around / 4
with time_range("norm"):
    norm = float((plate * plate).sum()) ** 0.5
print(json.dumps({"version": f"CuPy {cupy.__version__}", "norm": norm}))
