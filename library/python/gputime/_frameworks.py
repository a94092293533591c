"""What gputime needs of PyTorch, CuPy and JAX. It uses only those that are already imported."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from gputime._callbacks import Work

DEFAULT_STREAM = 0


def current_stream() -> int:
    """The handle of the stream that a framework would launch on now."""
    found = {}
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch is not None and torch.cuda.is_initialized():
        found["PyTorch"] = int(torch.cuda.current_stream().cuda_stream)
    if cupy is not None and cupy.cuda.is_available():
        found["CuPy"] = int(cupy.cuda.get_current_stream().ptr)
    chosen = set(found.values()) - {DEFAULT_STREAM}
    if len(chosen) > 1:
        raise ValueError("PyTorch and CuPy have different current streams; pass one as `stream`")
    return chosen.pop() if chosen else DEFAULT_STREAM


def handle_of(stream: Any) -> int:
    if stream is None:
        return current_stream()
    for attribute in ("cuda_stream", "native_handle", "ptr"):
        if hasattr(stream, attribute):
            return int(getattr(stream, attribute))
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    if isinstance(stream, int) and not isinstance(stream, bool):
        return stream
    raise TypeError(f"stream must be a CUDA stream or its handle, not {type(stream).__name__}")


def made_current(stream: Any) -> AbstractContextManager[object]:
    """Work takes no arguments, so it finds its stream as its framework's current one."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    context: AbstractContextManager[object] = nullcontext()
    if torch is not None and isinstance(stream, torch.cuda.Stream):
        context = torch.cuda.stream(stream)
    elif (torch is not None and isinstance(stream, getattr(torch, "Stream", ()))) or (
        cupy is not None and isinstance(stream, cupy.cuda.Stream | cupy.cuda.ExternalStream)
    ):
        context = stream
    return context


def release_cached_memory() -> None:
    if (torch := sys.modules.get("torch")) is not None:
        torch.cuda.empty_cache()


class LateLaunches:
    """JAX may launch after its call has returned. Its arrays tell when it has."""

    def __init__(self) -> None:
        self._jax = sys.modules.get("jax")
        self._returned: object = None

    def watching(self, work: Work, role: str) -> Work:
        if not callable(work):
            raise TypeError(
                f"{role} must be a callable with no arguments, not {type(work).__name__}"
            )
        return work if self._jax is None else lambda: setattr(self, "_returned", work())

    def barrier(self) -> Work | None:
        """Waits for the arrays that the latest call returned."""
        if (jax := self._jax) is None:
            return None

        def wait() -> None:
            returned, self._returned = self._returned, None
            jax.block_until_ready(returned)

        return wait
