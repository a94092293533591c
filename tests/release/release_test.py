#!/usr/bin/env python3
"""The records, traces and policies of an earlier release open whole, and keep their verdicts.

  release_test.py PROGRAMS ARCHIVE                     run the test
  release_test.py PROGRAMS ARCHIVE --capture CHECKOUT  make the archive, with that release's programs

PROGRAMS is a build's bin folder. An archive holds a release's files, and in verdicts.json what that
release concluded from each of them.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FOLDERS = {
    "recordings": "ctest/recordings",
    "formats": "tests/formats",
    "audits": "benchmarks/recordings/audits",
    "traces": "tests/trace/analysis/recorded",
}
TRACE_TOTALS = (
    *("partial", "dropped_records", "invalid_records", "kernels", "peak_memory"),
    *("span_ns", "gpu_busy_ns"),
)


def files(folder, pattern):
    return sorted(str(path.relative_to(folder)) for path in folder.glob(pattern))


def commands(folder):
    records = files(folder, "**/*.gputime.json")
    all_words = [["report", path] for path in [*records, "recordings/healthy", "recordings"]]
    runs = [*files(folder, "recordings/*/*.json"), "recordings"]
    for policy in files(folder, "policies/*.yaml"):
        all_words += [["report", path, "--policy", policy] for path in runs]
    return all_words + [["trace", "--read", path] for path in files(folder, "**/*.trace")]


def totals_of(process):
    yield from ((key, process[key]) for key in TRACE_TOTALS)
    for table, columns in (
        ("gpu_activities", ("calls", "total_ns")),
        ("api_calls", ("calls", "total_ns")),
        ("ranges", ("count", "host_ns")),
    ):
        for column in columns:
            yield f"{table} {column}", round(sum(row[column] for row in process[table]))


def verdicts_in(report):
    """Pairs of a subject and its verdict, from the JSON of `report` or of `trace`."""
    for check in report.get("checks", []):
        yield check["id"], [check["verdict"], check["required"]]
    if report["format"] == "gputime.audit":
        for timer in report["timers"]:
            for check in timer["checks"]:
                yield f"{timer['name']} {check['id']}", [check["verdict"], check["required"]]
    for ranking in report.get("rankings", []):
        for pair in ranking["pairs"]:
            yield f"{pair['candidate']} against {pair['other']}", pair["verdict"]
    for number, process in enumerate(report.get("processes", [])):
        yield from ((f"process {number} {key}", total) for key, total in totals_of(process))


def judge(programs, folder, all_words):
    def run(words):
        command = [programs / "gputime", *words, "--format", "json"]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        verdicts = dict(verdicts_in(json.loads(done.stdout))) if done.stdout else {}
        return {"command": words, "verdicts": {"exit code": done.returncode, **verdicts}}

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(run, all_words))


def flaws(programs, folder):
    for name in files(folder, "**/*.gputime.json"):
        reprinted = subprocess.check_output([programs / "reprint-record", folder / name])
        if json.loads(reprinted) != json.loads((folder / name).read_bytes()):
            yield f"{name}: does not open whole"
    released = json.loads((folder / "verdicts.json").read_bytes())
    if not released:
        yield "the archive has no verdicts"
    today = judge(programs, folder, [each["command"] for each in released])
    for old, new in zip(released, today, strict=True):
        for subject in sorted(old["verdicts"] | new["verdicts"]):
            was, now = old["verdicts"].get(subject), new["verdicts"].get(subject)
            # A later release may add a check that the stored data passes.
            if was != now and (was, now) != (None, ["pass", True]):
                yield f"{' '.join(old['command'])}: {subject} was {was} and is {now}"


def pack(folder, archive):
    def anonymous(entry):
        entry.uid = entry.gid = entry.mtime = 0
        entry.uname = entry.gname = ""
        return entry

    with tarfile.open(archive, "w:xz", preset=9) as packed:
        packed.add(folder, ".", filter=anonymous)


def capture(programs, checkout, folder):
    for name, source in FOLDERS.items():
        shutil.copytree(checkout / source, folder / name, ignore=shutil.ignore_patterns("*.xz"))
    (folder / "policies").mkdir()
    for sample in (folder / "formats").glob("policy-*.yaml"):
        # The result must not depend on the day of the test.
        text = re.sub(r"expires: \d{4}", "expires: 2999", sample.read_text())
        (folder / "policies" / sample.name).write_text(text)
        # With no expectations and an unscoped waiver, the rules decide the exit code.
        text = re.sub(r"(?m)^expect:\n(  .*\n)+|^    (gpu|driver): .*\n", "", text)
        (folder / "policies" / f"unscoped-{sample.name}").write_text(text)
    (folder / "verdicts.json").write_text(json.dumps(judge(programs, folder, commands(folder))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=lambda path: Path(path).resolve())
    parser.add_argument("archive", type=Path)
    parser.add_argument("--capture", type=Path, metavar="CHECKOUT")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.capture:
            capture(arguments.programs, arguments.capture, Path(scratch))
            pack(scratch, arguments.archive)
            return 0
        shutil.unpack_archive(arguments.archive, scratch)
        found = list(flaws(arguments.programs, Path(scratch)))
    print(*found, f"{len(found)} differences from the release", sep="\n")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
