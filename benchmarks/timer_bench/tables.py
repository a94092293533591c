"""A run as Markdown."""

from collections import Counter
from statistics import median

from common.verdicts import conclusion, table

from timer_bench import targets
from timer_bench.parts import BARE, BARE_KERNELS, CALLS, PARTS
from timer_bench.peers import PEERS
from timer_bench.results import Results

TIMERS = (*CALLS, *PEERS)


def micro(nanoseconds: float | None, sign: str = "") -> str:
    return "-" if nanoseconds is None else f"{nanoseconds / 1e3:{sign}.3f}"


def timers_table(results: Results) -> str:
    rows = [
        [
            part,
            f"gputime::measure: {', '.join(call.methods) or 'all methods'}, "
            f"inspect {'on' if call.inspect else 'off'}",
            "flushed" if call.flushed else "warm",
        ]
        for part, call in CALLS.items()
    ]
    for part in PEERS:
        versions = [row["version"] for row in results.rows(part, "version")]
        cache = "flushed" if part == "do_bench" else "warm"
        rows.append([part, (versions or results.problems(part) or ["-"])[0], cache])
    return table("Timers", "Each ran in a process of its own.", ["Timer", "What", "L2"], rows)


def errors_table(results: Results) -> str:
    estimates = {part: results.estimates(part) for part in CALLS}

    def worst(part: str, kernel: str) -> str:
        if part in CALLS:
            errors = [each.error for each in estimates[part] if each.kernel == kernel]
        else:
            errors = results.peer_errors(part, kernel)
        return micro(max(errors, key=abs, default=None), "+")

    return table(
        "Error",
        "In µs, the worst of the rounds: gputime's calibrated time, or a peer's median, less the "
        "median witness of the launches that it timed. The peers do not claim to take out the "
        "cost of starting and finishing a kernel, which the witness does not see.",
        ["Kernel", "Witness", *TIMERS],
        (
            [kernel, micro(results.witness(kernel)), *(worst(part, kernel) for part in TIMERS)]
            for kernel in results.kernels
        ),
    )


def uncertainty_table(results: Results) -> str:
    rows = []
    for part in CALLS:
        calls = results.rows(part, "methods")
        believed = Counter(call["best"] for call in calls)
        for method in dict.fromkeys(name for call in calls for name in call["methods"]):
            if estimates := results.estimates(part, method):
                rows.append(
                    [
                        part,
                        method,
                        str(believed[method]),
                        micro(median(abs(each.error) for each in estimates)),
                        micro(median(each.uncertainty for each in estimates)),
                        f"{targets.covered(estimates)} of {len(estimates)}",
                    ]
                )
    note = "Medians over all kernels and rounds, in µs, and how often each method was the best."
    head = ["Timer", "Method", "Best", "Error", "Uncertainty", "Covered"]
    return table("Uncertainty", note, head, rows)


def speed_table(results: Results) -> str:
    def milliseconds(part: str, key: str, kernel: str | None = None) -> str:
        seconds = results.values(part, key, kernel)
        return f"{median(seconds) * 1e3:.1f}" if seconds else "-"

    rows = [["first use", *(milliseconds(part, "first_use_s") for part in TIMERS)]]
    for kernel in results.kernels:
        rows.append([kernel, *(milliseconds(part, "wall_s", kernel) for part in TIMERS)])
    note = (
        "In ms, the median of the rounds, for the whole call: gputime's includes its calibration. "
        "The first use in a process, on a spin of 10 µs, counts in no target."
    )
    return table("Time to an answer", note, ["Kernel", *TIMERS], rows)


def bare_table(results: Results) -> str:
    rows = [
        [
            method,
            kernel.name,
            micro(pair.library),
            micro(pair.bare),
            micro(pair.spread),
            micro(pair.library - pair.bare, "+"),
        ]
        for part, methods in BARE.items()
        for method in methods
        for kernel in BARE_KERNELS
        if (pair := results.pair(part, method, kernel.name))
    ]
    note = "Median raw readings in µs. The spread holds 19 of the bare loop's readings in 20."
    head = ["Method", "Kernel", "gputime", "Bare", "Spread", "Difference"]
    return table("Against a bare loop", note, head, rows)


def markdown(results: Results) -> str:
    device = results.raw["device"]
    software = device["software"]
    sections = [
        f"# {device['name']}, driver {software['driver']}, CUDA {software['runtime']}",
        timers_table(results),
        errors_table(results),
        uncertainty_table(results),
        speed_table(results),
        bare_table(results),
        conclusion(targets.outcomes(results), {part: results.problems(part) for part in PARTS}),
    ]
    return "\n\n".join(sections)
