"""No statement may contradict its trace, in any recorded trace. Usage: statements_test.py GPUTIME"""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from recordings import as_synthetic_profile, read_trace

ROOT = Path(__file__).resolve().parents[3]
RECORDED = ROOT / "tests/trace/analysis/recorded"
GPUTIME = Path(sys.argv.pop(1))
UNITS_NS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}
TIME = r"([\d.]+) (ns|µs|ms|s)\b"
# A report gives three digits.
ROUNDING = 1.006
PAGEABLE = 1

# Words of a finding, and what the trace must hold for them to be true or of any use.
PREMISES = {
    r"pool": lambda process: process.pool_shrinks() > 0,
    r"host function": lambda process: process.has_call("LaunchHostFunc|AddCallback"),
    r"upload|that data": lambda process: process.has_copy("HtoD"),
    r"read a result back|Keep results": lambda process: process.has_copy("DtoH"),
    r"pageable memory": lambda process: process.has_copy("memcpy", memory=PAGEABLE),
    r"frees again|hands back": lambda process: process.has_call("Free|Destroy|Unmap|Unregister"),
    r"synchroniz(ing|ation)|waited for the GPU": lambda process: process.has_call(
        "Synchronize|Memcpy"
    ),
    r"trials|autotune": lambda process: process.has_call("EventElapsedTime"),
    r"compil|loaded|module": lambda process: (
        process.has_call("(Module|Library)Load") or process.lines["cost"]
    ),
    r"context creation": lambda process: process.lines["created"],
    r"teardown|tearing": lambda process: process.lines["destroyed"],
    r"new stream": lambda process: process.has_call("StreamCreate"),
    r"one thread|1×1×1": lambda process: any(each.rest[:6] == [1] * 6 for each in process.work),
    r"as a CUDA graph": lambda process: process.has_call("LaunchKernel"),
    r"failed": lambda process: any(call.result for call in process.calls),
    # No trace shows which framework, loader or setting a program uses.
    r"torch|TORCH|JAX|Python|loader|batch": lambda _: False,
}


def summary_of(path):
    return json.loads(
        subprocess.check_output([GPUTIME, "trace", "--read", path, "--format", "json"])
    )


def time_after(words, text):
    found = re.search(words + TIME, text)
    return found and float(found[1]) * UNITS_NS[found[2]]


def contradictions(finding, process, reported):
    """What the finding says that the records refute. `reported` is the process in the summary."""
    seen = f"{finding['headline']} {finding['evidence']}"
    text = f"{seen} {finding['remedy']}"
    for words, holds in PREMISES.items():
        if re.search(words, text) and not holds(process):
            yield f"nothing in the trace goes with: {words}"
    for name in re.findall(r"\bcu(?:da)?[A-Z]\w+", seen):
        if name not in process.functions and not name.startswith("cudaError"):
            yield f"{name} was never called"
    for count, name in re.findall(r"(\d+) calls? of (\w+)", seen):
        if int(count) > process.functions[name]:
            yield f"{name} was not called {count} times"
    traced = reported["account"]["total_ns"]
    if (idle := time_after("is idle for ", seen)) and idle > ROUNDING * (
        traced - process.busy_ns()
    ):
        yield "the GPU was not idle that long"
    if finding["explained_ns"] > traced and finding["id"] not in ("overlap", "range_ends_early"):
        yield "it explains more than the traced time"
    late = time_after(r"in time was held up .*?, by up to ", seen)
    if late and late > ROUNDING * max(process.queued_gaps_ns()):
        yield "no work started that late"


class Statements(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for archive in RECORDED.glob("*.tar.xz"):
            subprocess.run(["tar", "-xf", archive, "-C", cls.folder], check=True)
        folders = (cls.folder, RECORDED, ROOT / "ctest/recordings/traces")
        paths = [path for folder in folders for path in folder.glob("*.trace")]
        cls.traces = {path.stem: (read_trace(path), summary_of(path)) for path in paths}

    def each_process(self):
        for name, (processes, summary) in self.traces.items():
            for process, reported in zip(processes, summary["processes"], strict=True):
                yield name, process, reported, summary

    def test_no_finding_contradicts_its_trace(self):
        checked = 0
        for name, process, reported, summary in self.each_process():
            for finding in summary["findings"] + summary["notes"]:
                if finding["pid"] == process.pid:
                    checked += 1
                    found = list(contradictions(finding, process, reported))
                    self.assertEqual(found, [], f"{name}: {finding}")
        self.assertGreater(checked, 100)

    def test_the_property_refuses_false_statements(self):
        (process,), summary = self.traces["pool_gives_back"]
        for wrong in (
            "Work that was launched in time was held up 36 times, by up to 824 µs.",
            "The GPU lost 48.3 ms at 165 calls of cudaStreamSynchronize.",
            "The GPU is idle for 93.0 ms.",
            "It came after cudaMemcpy.",
            "Keep results on the GPU.",
            "Do not call torch.cuda.empty_cache().",
        ):
            finding = summary["findings"][0] | {"evidence": wrong, "headline": ""}
            found = list(contradictions(finding, process, summary["processes"][0]))
            self.assertEqual(len(found), 1, wrong)

    def test_the_totals_and_the_steps_agree_with_the_records(self):
        for name, process, reported, summary in self.each_process():
            self.assertEqual(reported["gpu_busy_ns"], process.busy_ns(), name)
            if steps := reported["steps"]:
                all_steps = steps["count"] * steps["mean"]["account"]["total_ns"]
                self.assertLessEqual(round(all_steps), reported["account"]["total_ns"], name)
                self.assertNotRegex(steps["name"], "^(TSL|NCCL|CCCL):", name)
            if findings := summary["findings"]:
                self.assertTrue(summary["summary"].startswith(findings[0]["headline"][:-1]), name)

    def only_finding(self, name, wanted):
        findings = self.traces[name][1]["findings"]
        self.assertEqual([each["id"] for each in findings], [wanted])
        return findings[0]

    def test_a_pool_that_gives_its_memory_back(self):
        """The loop took 94 ms, and 8.7 ms with the release threshold raised."""
        finding = self.only_finding("pool_gives_back", "allocation")
        self.assertAlmostEqual(finding["explained_ns"] / 1e6, 94 - 8.7, delta=8.5)
        self.assertIn("cudaMemPoolAttrReleaseThreshold", finding["remedy"])

    def test_cudnn_that_searches_for_each_size(self):
        """The loop took 1,339 ms, and 41 ms without the search."""
        finding = self.only_finding("cudnn_benchmark", "autotuning")
        self.assertAlmostEqual(finding["explained_ns"] / 1e6, 1339 - 41, delta=130)

    def test_a_slow_loader_that_the_median_step_hides(self):
        self.assertIn("before an upload", self.only_finding("slow_loader", "host_work")["evidence"])
        (process,), summary = self.traces["slow_loader"]
        on_host = sum(int(end) for _, end in process.lines["close"]) - sum(
            int(fields[1]) for fields in process.lines["open"]
        )
        mean = summary["processes"][0]["steps"]["mean"]["account"]["total_ns"]
        self.assertAlmostEqual(mean / (on_host / 40), 1, places=2)

    def test_programs_without_ranges_get_the_steps_of_their_loops(self):
        # The counts are those in the programs' source, in benchmarks/programs/.
        loops = {"torch-item_in_loop": 1000, "jax-item_in_loop": 300, "jax-slow_loader": 20}
        for name, count in loops.items():
            for variant in ("planted", "twin"):
                steps = self.traces[f"{name}-{variant}"][1]["processes"][0]["steps"]
                self.assertEqual((steps["from_ranges"], steps["count"]), (False, count), name)

    def test_the_same_records_as_a_synthetic_profile_give_the_same_leading_finding(self):
        names = [name for name in self.traces if re.match(r"torch-.*-(planted|twin)|cudnn", name)]
        self.assertEqual(len(names), 13)
        for name in names:
            (process,), summary = self.traces[name]
            profile = self.folder / "synthetic-profile.json"
            profile.write_text(as_synthetic_profile(process), encoding="utf-8")
            leading = [
                [(each["id"], each["part"]) for each in one["findings"][:1]]
                for one in (summary, summary_of(profile))
            ]
            self.assertEqual(*leading, name)


if __name__ == "__main__":
    unittest.main()
