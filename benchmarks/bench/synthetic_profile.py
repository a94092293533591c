"""Synthetic profiles, laid out as PyTorch's profiler writes a model with shapes and stacks."""

from collections.abc import Iterator
from pathlib import Path

PID = 100
# People profile few steps, and HolisticTraceAnalysis is far slower on many.
STEPS = 5
LAYER_NS = 60_000
KERNEL_NS = 20_001
FIRST_NS = 1_419_247_332_000_000
KERNEL = (
    "void synthetic::elementwise_kernel<4, synthetic::Functor{}<float>, std::array<char*, 3ul> >"
)
HEAD = """{
  "schemaVersion": 1,
  "deviceProperties": [{"id": 0, "name": "synthetic"}],
  "distributedInfo": {"backend": "nccl", "rank": 0, "world_size": 1},
  "traceEvents": ["""
TAIL = """
  {"name": "process_name", "ph": "M", "ts": 0, "pid": 100, "tid": 0, "args": {"name": "python"}}
  ],
  "traceName": "synthetic"
}
"""


def stamp(nanoseconds: int) -> str:
    return f"{nanoseconds // 1000}.{nanoseconds % 1000:03}"


def event(category: str, name: str, start: int, length: int, arguments: str) -> str:
    pid, tid = (0, 7) if category == "kernel" else (PID, PID)
    return f"""
  {{
    "ph": "X", "cat": "{category}", "name": "{name}", "pid": {pid}, "tid": {tid},
    "ts": {stamp(FIRST_NS + start)}, "dur": {stamp(length)},
    "args": {{
      {arguments}
    }}
  }},"""


def layer(number: int) -> Iterator[str]:
    """Three Python frames, three operators, two calls, a kernel, and the arrow to it."""
    start, kind = number * LAYER_NS, number % 40
    frames = ("torch/nn/modules/module.py(1743): _call_impl", f"model.py({kind}): forward")
    for depth, name in enumerate((*frames, "<built-in function linear>")):
        ids = f'"Python parent id": {3 * number + depth}, "Python id": {3 * number + depth + 1}'
        yield event("python_function", name, start + 100 * (depth + 1), 50_000 - 200 * depth, ids)
    inputs = (
        f'"External id": {number}, "Record function id": 0, "Concrete Inputs": ["", "", "1"], '
        '"Input type": ["float", "float", "Scalar"], "Input Strides": [[512, 1], [512, 1], []], '
        f'"Input Dims": [[{kind + 1}, 512], [512, 512], []], "Ev Idx": {number}'
    )
    for name, offset, length in (("linear", 1, 40), ("t", 2, 3), ("addmm", 6, 30)):
        yield event("cpu_op", f"aten::{name}", start + 1000 * offset, 1000 * length, inputs)
    link = f'"External id": {number}, "correlation": {2 * number + 2}'
    query = f'"External id": {number}, "cbid": 200, "correlation": {2 * number + 1}'
    yield event("cuda_runtime", "cudaDeviceGetAttribute", start + 10_000, 300, query)
    yield event("cuda_runtime", "cudaLaunchKernel", start + 20_000, 5000, f'{link}, "cbid": 211')
    shape = (
        '"queued": 0, "device": 0, "context": 1, "stream": 7, "registers per thread": 24, '
        '"shared memory": 0, "blocks per SM": 1.068182, "warps per SM": 4.272727, '
        '"grid": [141, 1, 1], "block": [128, 1, 1], "est. achieved occupancy %": 7'
    )
    yield event("kernel", KERNEL.format(kind), start + 26_000, KERNEL_NS, f"{link}, {shape}")
    for phase, pid, tid, offset in (("s", PID, PID, 20_000), ("f", 0, 7, 26_000)):
        yield f"""
  {{
    "ph": "{phase}", "id": {2 * number + 2}, "pid": {pid}, "tid": {tid}, \
"ts": {stamp(FIRST_NS + start + offset)},
    "cat": "ac2g", "name": "ac2g"
  }},"""


def write_profile(path: Path, size_bytes: int) -> int:
    """Writes a profile of about that size. Returns the number of kernels."""
    layers = size_bytes // len("".join(layer(size_bytes // 6000))) // STEPS
    step_ns = layers * LAYER_NS
    with path.open("w", encoding="utf-8") as file:
        file.write(HEAD)
        for step in range(STEPS):
            name = f"ProfilerStep#{step}"
            file.write(event("user_annotation", name, step * step_ns, step_ns, '"Ev Idx": 0'))
            for number in range(step * layers, (step + 1) * layers):
                file.writelines(layer(number))
        file.write(TAIL)
    return STEPS * layers
