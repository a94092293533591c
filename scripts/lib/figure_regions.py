"""Rewrites the generated regions of README.md and docs/*.md from committed data.

A region lies between the lines `<!-- generated: NAME -->` and `<!-- end -->`.
NAME is a table's name, or `gputime ARGUMENTS | PHRASE | ...` for that command's output.
With phrases, only the next paragraph that has each phrase is kept.
Exits 1 if a region cannot be generated or, with --check, is stale.
"""

import argparse
import os
import re
import sys
from pathlib import Path

from figure_samples import COMMAND, command_output
from figure_sources import REPOSITORY, DataError, Sources
from figure_tables import GENERATORS

OPENING = "<!-- generated:"
CLOSING = re.compile(r"^<!-- end --> *$", re.MULTILINE)


def generate(name: str, sources: Sources, seen: set[str]) -> str:
    if name.startswith(COMMAND):
        return f"\n\n{command_output(name, sources)}\n\n"
    if name not in GENERATORS:
        raise DataError(f"there is no such region; the regions are {', '.join(GENERATORS)}")
    if name in seen:
        raise DataError("the region appears twice, but a figure may stand only once")
    seen.add(name)
    return f"\n\n{GENERATORS[name](sources).strip()}\n\n"


def update(page: Path, sources: Sources, seen: set[str], check: bool) -> list[str]:
    """Returns the problems. A region that cannot be generated stays as it is."""
    old = page.read_text(encoding="utf-8")
    new, *regions = re.split(f"^(?={OPENING})", old, flags=re.MULTILINE)
    problems = []
    for text in regions:
        marker = text.partition("\n")[0]
        name = marker.removeprefix(OPENING).strip().removesuffix("-->").strip()
        try:
            if not (closing := CLOSING.search(text)):
                raise DataError("the line `<!-- end -->` is missing")
            fresh = marker + generate(name, sources, seen) + text[closing.start() :]
            if check and fresh != text:
                raise DataError("the region is stale; run scripts/figures")
            new += fresh
        except DataError as error:
            problems.append(f"{page.relative_to(sources.root)}: {name}: {error}")
            new += text
    if new != old:
        page.write_text(new, encoding="utf-8")
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/figures", description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing")
    parser.add_argument(
        "--gputime",
        type=Path,
        default=os.environ.get("GPUTIME", REPOSITORY / "build" / "bin" / "gputime"),
        help="the program that judges the recordings (default: $GPUTIME, or the one in build/bin)",
    )
    parser.add_argument(
        "--root", type=Path, default=REPOSITORY, help="the folder with the pages and the data"
    )
    options = parser.parse_args()
    sources = Sources(options.root.resolve(), options.gputime.resolve())
    seen: set[str] = set()
    problems = []
    for page in [*sources.root.glob("README.md"), *sorted(sources.root.glob("docs/*.md"))]:
        problems += update(page, sources, seen, options.check)
    if not seen and not problems:
        problems.append(f"no page in {sources.root} has a generated region")
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0
