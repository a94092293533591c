"""The process in which `gputime audit` runs a timer. Its arguments and output may change.

python -m gputime._audit_worker find TIMER...
python -m gputime._audit_worker serve TIMER measure LEVEL SEED EXPERIMENT...
"""

import functools
import importlib
import importlib.metadata
import importlib.util
import json
import os
import sys
from ctypes import c_char_p
from pathlib import Path
from typing import cast

from gputime._auditing import Timer, answering
from gputime._callbacks import Callbacks
from gputime._native import Error, check, library
from gputime.adapters import ADAPTERS


class NoSuchTimerError(Exception):
    """The user named something that cannot be audited."""


def load_function(name: str) -> Timer:
    place, _, attributes = name.rpartition(":")
    if not place or not attributes:
        raise NoSuchTimerError(
            f'"{name}" is neither MODULE:FUNCTION nor one of the adapters {", ".join(ADAPTERS)}'
        )
    if place.endswith(".py"):
        if not Path(place).is_file():
            raise NoSuchTimerError(f"{name}: there is no file {place}")
        # As when Python runs the file, it can import its neighbours.
        sys.path.insert(0, str(Path(place).resolve().parent))
    try:
        module = load_file(place) if place.endswith(".py") else importlib.import_module(place)
        found = functools.reduce(getattr, attributes.split("."), module)
    except (Exception, SystemExit) as error:
        raise NoSuchTimerError(
            f"{name} cannot be loaded: {type(error).__name__}: {error}"
        ) from error
    if not callable(found):
        raise NoSuchTimerError(f"{name} is not a function")
    return cast(Timer, found)


def load_file(path: str) -> object:
    # Under its own name, a file such as timeit.py would be mistaken for a module that is loaded.
    spec = importlib.util.spec_from_file_location("audited_timer", path)
    if spec is None or spec.loader is None:
        raise ImportError(path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@functools.cache
def version_of(package: str) -> str:
    """Without importing it. CuPy's distribution is named after its CUDA, as in cupy-cuda13x."""
    for each in importlib.metadata.distributions():
        name = each.name or ""
        if name == package or name.startswith(f"{package}-cuda"):
            return f"{package} {each.version}"
    return ""


def describe(name: str) -> dict[str, str]:
    if name not in ADAPTERS:
        load_function(name)
        return {"name": name, "claim": "", "version": "", "unit": ""}
    adapter = ADAPTERS[name]
    for package in adapter.packages:
        if importlib.util.find_spec(package) is None:
            raise NoSuchTimerError(f"the adapter {name} needs {package}, which is not installed")
    version = ", ".join(filter(None, map(version_of, adapter.packages)))
    return {"name": name, "claim": adapter.claim, "version": version, "unit": "ms"}


def find(names: list[str]) -> dict[str, object]:
    found, absent = [], []
    for name in names or ADAPTERS:
        try:
            found.append(describe(name))
        except NoSuchTimerError as error:
            if names:
                return {"error": str(error).encode(errors="replace").decode()}
            absent.append(str(error))
    return {"found": found, "absent": absent}


def start_on_gpu(package: str) -> None:
    """An installation that cannot use the GPU is then an error, and not a failure of its timer."""
    module = importlib.import_module(package)
    if package == "torch":
        module.zeros(1, device="cuda")
    elif package == "triton":
        module.runtime.driver.active.get_current_device()
    elif package == "cupy":
        module.cuda.Stream.null.synchronize()


def serve(name: str, experiments: list[str]) -> None:
    if name in ADAPTERS:
        for package in ADAPTERS[name].packages:
            start_on_gpu(package)
    timer = ADAPTERS[name].timer if name in ADAPTERS else load_function(name)
    callbacks = Callbacks()
    ids = (c_char_p * len(experiments))(*map(str.encode, experiments))
    status = library().gputime_serve_audit(callbacks.of_timer(answering(timer)), len(ids), ids)
    check(callbacks.passing_on(status))


def main() -> None:
    command, *words = sys.argv[1:]
    # A script that parses its arguments when it is imported must not see these.
    del sys.argv[1:]
    if command == "find":
        print(f"\ngputime timers {json.dumps(find(words))}", flush=True)
    else:
        try:
            serve(words[0], words[4:])
        except (Error, NoSuchTimerError) as error:
            print(error, flush=True)
            os._exit(1)
    # A framework that crashes or hangs at exit would be blamed on the last experiment.
    os._exit(0)


if __name__ == "__main__":
    main()
