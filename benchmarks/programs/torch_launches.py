"""The loop of trace_native/launches.cpp, with the cheapest PyTorch call that launches a kernel.

Usage: torch_launches.py LAUNCHES
"""

import json
import sys
import time

import torch  # type: ignore[import-not-found, unused-ignore]

BURST = 500


def launch(bursts: int) -> None:
    for _ in range(bursts):
        for _ in range(BURST):
            value.neg_()
        torch.cuda.synchronize()


# The tensor is left unfilled, so that the loop's kernels are the only ones.
value = torch.empty(1, device="cuda")
launch(1)

bursts = int(sys.argv[1]) // BURST
cpu_start, start = time.process_time(), time.perf_counter()
launch(bursts)
wall_s, cpu_s = time.perf_counter() - start, time.process_time() - cpu_start
timed = bursts * BURST
figures = {"launch_us": wall_s * 1e6 / timed, "cpu_us": cpu_s * 1e6 / timed}
print(json.dumps({"version": f"PyTorch {torch.__version__}", "launches": BURST + timed, **figures}))
