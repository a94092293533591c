"""Has HolisticTraceAnalysis split a profile's time. Usage: hta_breakdown.py PROFILE RESULT"""

import importlib.metadata
import json
import sys
from pathlib import Path

from hta.trace_analysis import TraceAnalysis  # type: ignore[import-not-found, unused-ignore]

profile, result = map(Path, sys.argv[1:])
analysis = TraceAnalysis(trace_files={0: str(profile)}, trace_dir=str(profile.parent))
analysis.get_temporal_breakdown(visualize=False)
names = ("HolisticTraceAnalysis", "pandas")
version = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in names)
result.write_text(json.dumps({"version": version}), encoding="utf-8")
