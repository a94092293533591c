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


def fully_queued(work: Work, role: str) -> Work:
    """JAX may launch after its call has returned, so wait for any arrays that the work returns."""
    if not callable(work):
        raise TypeError(f"{role} must be a callable with no arguments, not {type(work).__name__}")
    jax = sys.modules.get("jax")
    if jax is None:
        return work
    return lambda: jax.block_until_ready(work())
