"""Reads a trace without any of gputime's code, so that it can witness against the report."""

import json
import re
from collections import Counter, defaultdict, namedtuple
from dataclasses import dataclass, field

Call = namedtuple("Call", "name id start end thread result")
Work = namedtuple("Work", "name id start end device stream rest is_kernel")
# The calls of the driver that PyTorch's profiler records.
PROFILED_DRIVER_CALLS = ("cuLaunchKernel", "cuMemCreate", "cuMemMap", "cuMemUnmap", "cuMemRelease")
OVERHEADS = {"jit": "Driver Compiler", "loading": "Lazy Function Loading"}


@dataclass
class Process:
    pid: int
    calls: list = field(default_factory=list)
    work: list = field(default_factory=list)
    # The fields of all other lines, by their kind.
    lines: dict = field(default_factory=lambda: defaultdict(list))

    @property
    def functions(self):
        return Counter(call.name for call in self.calls)

    def has_call(self, pattern):
        return any(re.search(pattern, name) for name in self.functions)

    def has_copy(self, pattern, fewest_bytes=0, memory=None):
        copies = (each for each in self.work if re.search(pattern, each.name))
        return any(
            each.rest[0] >= fewest_bytes and memory in (None, each.rest[-1]) for each in copies
        )

    def pool_shrinks(self):
        sizes = [int(fields[3]) for fields in sorted(self.lines["pool"], key=lambda f: int(f[0]))]
        return sum(after < before for before, after in zip(sizes, sizes[1:], strict=False))

    def busy_ns(self):
        total, reached = 0, float("-inf")
        for each in sorted(self.work, key=lambda work: work.start):
            total += max(0, each.end - max(each.start, reached))
            reached = max(reached, each.end)
        return total

    def queued_gaps_ns(self):
        """The idle time before each piece of work, from when its launch had returned."""
        launched = {call.id: call.end for call in self.calls}
        reached = float("-inf")
        for each in sorted(self.work, key=lambda work: work.start):
            yield each.start - max(reached, launched.get(each.id, each.start))
            reached = max(reached, each.end)


def read_trace(path):
    processes, names = [], {}
    for line in path.read_text(encoding="utf-8").splitlines():
        kind, *fields = line.split(" ")
        if kind == "process":
            processes.append(Process(int(fields[0])))
        elif kind == "name":
            names[fields[0]] = " ".join(fields[1:])
        elif kind == "call":
            name = re.sub(r"(_v\d+|_ptsz|_ptds)+$", "", names[fields[0]])
            processes[-1].calls.append(Call(name, *map(int, fields[1:])))
        elif kind in ("kernel", "transfer"):
            numbers = list(map(int, fields[1:]))
            work = Work(names[fields[0]], *numbers[:5], numbers[5:], kind == "kernel")
            processes[-1].work.append(work)
        elif processes:
            processes[-1].lines[kind].append(fields)
    return processes


def as_synthetic_profile(process):
    """What PyTorch's profiler would keep of the same records, in its format. It has no operators."""
    first, last = int(process.lines["resume"][0][0]), int(process.lines["pause"][-1][0])

    def event(category, name, start, end, thread=0, **arguments):
        times = {"ts": 1e12 + start / 1e3, "dur": (end - start) / 1e3}
        ids = {"pid": process.pid, "tid": thread}
        return {"ph": "X", "cat": category, "name": name, **ids, **times, "args": arguments}

    events = []
    for call in process.calls:
        if call.name.startswith(("cuda", *PROFILED_DRIVER_CALLS)):
            category = "cuda_runtime" if call.name.startswith("cuda") else "cuda_driver"
            times = (call.start, call.end, call.thread)
            events.append(event(category, call.name, *times, correlation=call.id))
    for each in process.work:
        where = {"device": each.device, "stream": each.stream, "correlation": each.id}
        if each.is_kernel:
            kind = ("kernel", each.name)
            where |= {"grid": each.rest[:3], "block": each.rest[3:6]}
        else:
            memory = ("Device", "Pageable", "Pinned")[each.rest[1]]
            copy = ("gpu_memcpy", f"Memcpy {each.name[8:12]} ({memory})")
            kind = ("gpu_memset", "Memset (Device)") if each.name == "[memset]" else copy
            where |= {"bytes": each.rest[0]}
        events.append(event(*kind, each.start, each.end, **where))
    for kind, _, start, end in process.lines["cost"]:
        if kind in OVERHEADS and first <= int(start) <= last:
            events.append(event("overhead", OVERHEADS[kind], int(start), int(end)))
    return json.dumps({"traceEvents": events})
