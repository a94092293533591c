"""PyTorch loops for a blind test. Usage: unseen_torch.py CAUSE planted|twin|whole

Each docstring gives the expected diagnosis, model-labelled before any run.
"""

import json
import threading
from collections.abc import Callable

import torch  # type: ignore[import-not-found, unused-ignore]
from planted_cause import Loop, main

nvtx = torch.cuda.nvtx


def linear_layers(count: int, rows: int = 8192) -> Callable[[], object]:
    """With 8192 rows, a layer takes about 0.33 ms on an H100."""
    # Random numbers draw more power, and the cap would slow the busy twin.
    weight = torch.eye(4096, device="cuda", dtype=torch.bfloat16)
    batch = torch.ones(rows, 4096, device="cuda", dtype=torch.bfloat16)

    def forward() -> object:
        hidden = batch
        for _ in range(count):
            hidden = torch.nn.functional.linear(hidden, weight)
        return hidden

    return forward


def pageable_snapshot() -> Loop:
    """Each step saves 160 MiB to pageable memory; the twin uses pinned memory and a side stream.

    A correct diagnosis names the large device-to-host copies to pageable memory (cudaMemcpyAsync
    in the range "snapshot"), during which no kernel runs.
    """
    forward = linear_layers(20)
    state = torch.ones(40 << 20, device="cuda")
    pageable = torch.ones(40 << 20)
    pinned = pageable.pin_memory()
    side = torch.cuda.Stream()

    def loop(planted: bool) -> None:
        for _ in range(9):
            with nvtx.range("snapshot"):
                if planted:
                    pageable.copy_(state)
                else:
                    side.wait_stream(torch.cuda.current_stream())
                    with torch.cuda.stream(side):
                        pinned.copy_(state, non_blocking=True)
            with nvtx.range("forward"):
                forward()
        torch.cuda.synchronize()

    return loop


def per_sample_upload() -> Loop:
    """A batch is uploaded as 512 samples of 1 KiB; the twin uploads it in one pinned copy.

    A correct diagnosis names the thousands of tiny host-to-device copies (cudaMemcpyAsync, each
    with its cudaStreamSynchronize), whose number costs the time rather than their bytes.
    """
    forward = linear_layers(9)
    collated = torch.ones(512, 256).pin_memory()
    samples = [sample.clone() for sample in collated]
    batch = torch.empty(512, 256, device="cuda")

    def loop(planted: bool) -> None:
        for _ in range(19):
            if planted:
                torch.stack([sample.cuda() for sample in samples], out=batch)
            else:
                batch.copy_(collated, non_blocking=True)
            forward()
        torch.cuda.synchronize()

    return loop


def gil_contention() -> Loop:
    """A second thread formats metrics in Python, and keeps the GIL from the serving thread.

    A correct diagnosis names host time outside any CUDA call: the GPU idles while the serving
    thread stalls for about 5 ms at a time. The synchronization is innocent, as the twin has it too.
    """
    forward = linear_layers(1, rows=49152)
    stream = torch.cuda.current_stream()
    metrics = {f"latency {number}": number / 7 for number in range(50)}

    def format_metrics(finished: threading.Event) -> None:
        while not finished.is_set():
            json.dumps(metrics)

    def loop(planted: bool) -> None:
        finished = threading.Event()
        logger = threading.Thread(target=format_metrics, args=(finished,), daemon=True)
        if planted:
            logger.start()
        for _ in range(27):
            forward()
            stream.synchronize()
        finished.set()
        if planted:
            logger.join()

    return loop


def graph_recapture() -> Loop:
    """Each step captures its CUDA graph of 500 kernels again; the twin replays the one it kept.

    A correct diagnosis names the repeated building of graphs (the launches under stream capture,
    cudaGraphInstantiateWithFlags and the destruction), during which the GPU idles.
    """
    values = torch.ones(2 << 20, device="cuda").neg_()

    def capture() -> torch.cuda.CUDAGraph:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for _ in range(500):
                values.neg_()
        return graph

    kept = capture()

    def loop(planted: bool) -> None:
        for _ in range(30):
            with nvtx.range("decode"):
                graph = capture() if planted else kept
                graph.replay()
                torch.cuda.synchronize()

    return loop


def cache_concatenation() -> Loop:
    """A sliding cache of 1 GiB is rebuilt by torch.cat for each token; the twin writes one row.

    A correct diagnosis names the copying on the device by torch.cat (CatArrayBatchedCopy, or
    device-to-device copies), not the matrix-vector product. The GPU is never idle.
    """
    window = torch.ones(65536, 4096, device="cuda")
    key = torch.ones(1, 4096, device="cuda")
    query = torch.ones(4096, device="cuda")

    def loop(planted: bool) -> None:
        keys = window
        for token in range(150):
            if planted:
                keys = torch.cat([keys[1:], key])
            else:
                keys[token : token + 1] = key
            torch.mv(keys, query)
        torch.cuda.synchronize()

    return loop


def tf32_off() -> Loop:
    """A float32 head runs with TF32 off, which is PyTorch's default; the twin allows TF32.

    A correct diagnosis names the float32 GEMM kernel in the range "head", which uses no tensor
    cores, not the more numerous bfloat16 GEMMs of "backbone". The GPU is never idle.
    """
    backbone = linear_layers(6)
    features = torch.ones(12288, 4096, device="cuda")
    weight = torch.eye(4096, device="cuda")

    def loop(planted: bool) -> None:
        torch.set_float32_matmul_precision("highest" if planted else "high")
        for _ in range(19):
            with nvtx.range("backbone"):
                backbone()
            with nvtx.range("head"):
                torch.nn.functional.linear(features, weight)
        torch.cuda.synchronize()

    return loop


CAUSES = (
    pageable_snapshot,
    per_sample_upload,
    gil_contention,
    graph_recapture,
    cache_concatenation,
    tf32_off,
)
main({cause.__name__: cause for cause in CAUSES}, f"PyTorch {torch.__version__}")
