"""What the benchmark `models` measures, through the installed Python package."""

import importlib
import random
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from subprocess import PIPE
from typing import IO, cast

from bench.library_parts import timed
from bench.model_cases import DEEP, DEPTH, LAYERS, LIBRARIES, Work, graph_of
from bench.processes import Json

DEVICE = "device"
PARTS = ("layers", *DEEP, "guest")
SIDE = 3
COMPARISONS = 100


def plain_loop_us(work: Work, seconds: float = 0.2) -> float:
    torch = importlib.import_module("torch")

    def loop(calls: int) -> None:
        for _ in range(calls):
            work()
        torch.cuda.synchronize()

    loop(1)
    calls = max(20, round(seconds * 3 / timed(partial(loop, 3))[1]))
    return timed(partial(loop, calls))[1] / calls * 1e6


def beside_peers(case: str, work: Work) -> Json:
    gputime, triton = map(importlib.import_module, ("gputime", "triton.testing"))
    before = plain_loop_us(work)
    timing, measure_s = timed(partial(gputime.measure, work))
    row = {"case": case, "plain_us": [before, plain_loop_us(work)], "measure_s": measure_s}
    for key in ("time_us", "uncertainty_us", "loop_us", "loop_uncertainty_us", "method"):
        row[key] = getattr(timing, key)
    for name, timer in (("ours", gputime.do_bench), ("triton", triton.do_bench)):
        time_ms, row[f"{name}_s"] = timed(partial(timer, work))
        row[f"{name}_us"] = time_ms * 1e3
    return row


def start_up() -> Json:
    """Each timer's first call in a process pays for its start, and counts in no target."""
    torch, triton = map(importlib.import_module, ("torch", "triton"))
    for module in ("gputime", "triton.testing"):
        importlib.import_module(module).do_bench(torch.zeros(1, device="cuda").neg_)
    return {"version": f"PyTorch {torch.__version__}; Triton {triton.__version__}"}


def layers() -> Iterator[Json]:
    works = {case: make() for case, make in LAYERS.items()}
    yield from (beside_peers(case, work) for case, work in works.items())
    ranking, wall_s = timed(partial(importlib.import_module("gputime").rank, works))
    yield {"winner": ranking.winner, "outcome": str(ranking).splitlines()[-1], "wall_s": wall_s}


def record(case: str, folder: str) -> None:
    """One process's records, which `compared` has a new Python make."""
    gputime = importlib.import_module("gputime")
    for library in LIBRARIES[case]:
        importlib.import_module(library)
    # Imports take longer than the rest, so all processes do theirs at once, and then take turns.
    print(flush=True)
    input()
    for depth in (DEPTH, DEPTH + 1):
        gputime.measure(DEEP[case](depth), name=case).save(Path(folder, str(depth)))


def record_in_processes(case: str, folders: list[Path]) -> None:
    program = "import sys; from bench.model_parts import record; record(*sys.argv[1:])"
    start = partial(subprocess.Popen, cwd=Path(__file__).parents[1], stdin=PIPE, stdout=PIPE)
    children = [start([sys.executable, "-B", "-c", program, case, each]) for each in folders]
    for child in children:
        cast(IO[bytes], child.stdout).readline()
    for child in children:
        child.communicate(b"\n")
        if child.returncode != 0:
            raise subprocess.CalledProcessError(child.returncode, child.args)


def compared(case: str, options: Namespace) -> Iterator[Json]:
    """Each comparison draws its two sides from different processes."""
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(options.keep or scratch, case, str(n)) for n in range(options.processes)]
        record_in_processes(case, folders)
        for number in range(COMPARISONS if len(folders) >= 2 * SIDE else 0):
            drawn = chance.sample(folders, 2 * SIDE)
            for change, depth in (("unchanged", DEPTH), ("5% more", DEPTH + 1)):
                old, new = (Path(scratch, f"{side} {number} {depth}") for side in ("old", "new"))
                for side, sources, of in ((old, drawn[:SIDE], DEPTH), (new, drawn[SIDE:], depth)):
                    side.mkdir()
                    for file in (each for source in sources for each in source.glob(f"{of}/*")):
                        (side / file.name).symlink_to(file.resolve())
                command = [str(options.programs / "gputime"), "compare", str(old), str(new)]
                done = subprocess.run(command, capture_output=True, check=False)
                yield {"change": change, "exit": done.returncode}


def deep(case: str, options: Namespace) -> Iterator[Json]:
    rank = importlib.import_module("gputime").rank
    work, deeper = DEEP[case](DEPTH), DEEP[case](DEPTH + 1)
    yield beside_peers(case, work)
    for _ in range(options.trials):
        for change, other in (("5% more", deeper), ("unchanged", work)):
            ranking, wall_s = timed(partial(rank, {"a": work, "b": other}))
            yield {"change": change, "verdict": ranking.verdict("b", "a"), "wall_s": wall_s}
            if options.keep:
                ranking.save(Path(options.keep, case, change))
    yield from compared(case, options)


def guest() -> Iterator[Json]:
    """The user's graph and eager launches, before and after each entry point."""
    gputime, torch = map(importlib.import_module, ("gputime", "torch"))
    values = torch.zeros(256, device="cuda")

    def adds(count: int) -> Work:
        return lambda: [values.add_(1) for _ in range(count)]

    replay = graph_of(adds(500))
    entries: dict[str, Work] = {
        "nothing": lambda: None,
        "measure, 12 times": lambda: [gputime.measure(adds(1)) for _ in range(12)],
        "measure, all methods": partial(gputime.measure, adds(1), methods=[]),
        "rank": partial(gputime.rank, {"a": adds(1), "b": adds(2)}),
        "do_bench": partial(gputime.do_bench, adds(1)),
        "audit": partial(gputime.audit, gputime.adapters.torch_events, progress=False),
    }
    for name, entry in entries.items():
        entry()
        eager_us = min(plain_loop_us(adds(100), 0.02) for _ in range(5))
        yield {"after": name, "graph_us": plain_loop_us(replay, 0.05), "eager_us": eager_us}


def rows_of(part: str, options: Namespace) -> Iterator[Json]:
    if part == DEVICE:
        yield {"gpu": importlib.import_module("torch").cuda.get_device_name()}
    elif part == "guest":
        yield from guest()
    else:
        yield start_up()
        yield from layers() if part == "layers" else deep(part, options)
