"""What the benchmark `models` measures, through the installed Python package."""

import importlib
import itertools
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from subprocess import PIPE
from typing import IO, cast

from bench.library_parts import timed
from bench.model_cases import DEEP, DEPTH, LAYERS, SINGLE, Work, graph_of
from bench.processes import Json

DEVICE = "device"
PARTS = ("layers", "single", *DEEP, "guest")
SIDE = 3
TURNS, TURNS_S = 5, 5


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


def repeated(case: str, work: Work) -> Iterator[Json]:
    """The host's speed jumps within seconds, so one turn each says little. Slow cases get fewer."""
    start = time.monotonic()
    for _ in range(TURNS):
        yield beside_peers(case, work)
        if time.monotonic() - start > TURNS_S:
            break


def start_up() -> Json:
    """Each timer's first call in a process pays for its start, and counts in no target."""
    torch, triton = map(importlib.import_module, ("torch", "triton"))
    for module in ("gputime", "triton.testing"):
        importlib.import_module(module).do_bench(torch.zeros(1, device="cuda").neg_)
    return {"version": f"PyTorch {torch.__version__}; Triton {triton.__version__}"}


def layers() -> Iterator[Json]:
    yield start_up()
    works = {case: make() for case, make in LAYERS.items()}
    for case, work in works.items():
        yield from repeated(case, work)
    ranking, wall_s = timed(partial(importlib.import_module("gputime").rank, works))
    yield {"winner": ranking.winner, "outcome": str(ranking).splitlines()[-1], "wall_s": wall_s}


def single() -> Iterator[Json]:
    yield start_up()
    # JAX comes last, since importing it changes how gputime calls any work.
    for case, make in reversed(SINGLE.items()):
        yield from repeated(case, make())


def record(case: str, folder: str) -> None:
    """One process's records, which `compared` has a new Python make."""
    gputime = importlib.import_module("gputime")
    works = {depth: DEEP[case](depth) for depth in (DEPTH, DEPTH + 1)}
    for work in works.values():
        work()
    # Starting takes longer than the rest, so all processes do that at once, and then take turns.
    print(flush=True)
    input()
    # `compare` reads only the best method, which is one of these.
    methods = ["events_gated", "cupti_concurrent"]
    for depth, work in works.items():
        gputime.measure(work, name=case, methods=methods).save(Path(folder, str(depth)))


@contextmanager
def recording(case: str, folders: list[Path]) -> Iterator[None]:
    """The processes start while the body runs, and record after it."""
    program = "import sys; from bench.model_parts import record; record(*sys.argv[1:])"
    start = partial(
        subprocess.Popen, cwd=Path(__file__).parents[1], stdin=PIPE, stdout=PIPE, text=True
    )
    children = [start([sys.executable, "-B", "-c", program, case, each]) for each in folders]
    yield
    for child in children:
        cast(IO[str], child.stdout).readline()
    for child in children:
        child.communicate("\n")
        if child.returncode != 0:
            raise subprocess.CalledProcessError(child.returncode, child.args)


def compared(folders: list[Path], gputime: Path) -> Iterator[Json]:
    """Tries each way to draw the two sides from different processes."""

    def compare(drawn: list[Path], change: str, depth: int) -> Json:
        with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as new:
            for side, sources, of in ((old, drawn[:SIDE], DEPTH), (new, drawn[SIDE:], depth)):
                for file in (each for source in sources for each in source.glob(f"{of}/*")):
                    Path(side, file.name).symlink_to(file.resolve())
            done = subprocess.run([gputime, "compare", old, new], capture_output=True, check=False)
        return {"change": change, "exit": done.returncode}

    draws = [
        [*old, *new]
        for old in itertools.combinations(folders, SIDE)
        for new in itertools.combinations([each for each in folders if each not in old], SIDE)
    ]
    with ThreadPoolExecutor() as threads:
        for change, depth in (("unchanged", DEPTH), ("5% more", DEPTH + 1)):
            yield from threads.map(partial(compare, change=change, depth=depth), draws)


def ranked(case: str, work: Work, deeper: Work, options: Namespace) -> Iterator[Json]:
    rank = importlib.import_module("gputime").rank
    start = time.monotonic()
    # The targets need 20 and 100 trials. If time is short, both kinds should have had some.
    more, equal = ("5% more", deeper), ("unchanged", work)
    plan = [more, equal, more, more, more] * 5 + [equal] * 95
    for change, other in plan:
        ranking, wall_s = timed(partial(rank, {"a": work, "b": other}))
        yield {"change": change, "verdict": ranking.verdict("b", "a"), "wall_s": wall_s}
        if options.keep:
            ranking.save(Path(options.keep, case, change))
        if time.monotonic() - start > options.seconds:
            break


def deep(case: str, options: Namespace) -> Iterator[Json]:
    with tempfile.TemporaryDirectory() as scratch:
        count = options.processes
        folders = [Path(options.keep or scratch, case, str(n)) for n in range(count)]
        with recording(case, folders):
            yield start_up()
            work, deeper = DEEP[case](DEPTH), DEEP[case](DEPTH + 1)
        yield from repeated(case, work)
        yield from ranked(case, work, deeper, options)
        yield from compared(folders, options.programs / "gputime")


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
        "measure, the graph": partial(gputime.measure, replay),
        "rank": partial(gputime.rank, {"a": adds(1), "b": adds(2), "graph": replay}),
        "do_bench": lambda: [gputime.do_bench(each) for each in (adds(1), replay)],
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
    elif part in DEEP:
        yield from deep(part, options)
    else:
        yield from layers() if part == "layers" else single()
