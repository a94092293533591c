"""Runs a script under torch.profiler, and prints the kernels that it saw as a line of JSON.

Usage: under_torch_profiler.py ACTIVITY[,ACTIVITY] SCRIPT [ARGUMENT...]
"""

import json
import runpy
import sys
import tempfile
from collections import Counter
from pathlib import Path

from torch import profiler  # type: ignore[import-not-found, unused-ignore]

activities = [getattr(profiler.ProfilerActivity, name) for name in sys.argv[1].split(",")]
del sys.argv[:2]
with profiler.profile(activities=activities) as profile:
    runpy.run_path(sys.argv[0], run_name="__main__")

# The export tells kernels from copies and memsets, which `events()` does only by their names.
with tempfile.TemporaryDirectory() as scratch:
    path = Path(scratch, "timeline.json")
    profile.export_chrome_trace(str(path))
    events = json.loads(path.read_text(encoding="utf-8", errors="replace"))["traceEvents"]
kernels = Counter(event["name"] for event in events if event.get("cat") == "kernel")
print(json.dumps({"kernels": kernels.total(), "by_name": kernels}))
