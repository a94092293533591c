"""Sets one entry of runs.json, and keeps the others. scripts/record calls this after each run.

Usage: note_run.py RUNS_JSON NAME EXIT_CODE WALL_MS LOG
"""

import json
import re
import sys
from pathlib import Path

file, name, exit_code, wall_ms, log = sys.argv[1:]
entry = {"exit_code": int(exit_code), "wall_ms": int(wall_ms)}
output = Path(log).read_text(encoding="utf-8", errors="replace")
if count := re.search(r"(\d+) of (\d+) trials caught their fault", output):
    entry |= {"caught": int(count[1]), "trials": int(count[2])}

path = Path(file)
entries = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
# The first run of a series ends the earlier series, which may have been longer.
if name.startswith("series/") and name.endswith("/1"):
    entries = {key: value for key, value in entries.items() if not key.startswith(name[:-1])}
text = json.dumps(entries | {name: entry}, indent=1, sort_keys=True)
path.write_text(text + "\n", encoding="utf-8")
