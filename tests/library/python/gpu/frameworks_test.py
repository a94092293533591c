"""The package on a GPU, with one framework in each process.

Usage: GPUTIME_TEST_ON_GPU=1 frameworks_test.py PROGRAMS SUITE, with the target varied_kernels built.
"""

import importlib
import importlib.util
import os
import signal
import sys
import threading
import time
import unittest
from pathlib import Path

SKIPPED = 77
if os.environ.get("GPUTIME_TEST_ON_GPU") != "1":
    print("set GPUTIME_TEST_ON_GPU=1 on a machine with an idle GPU")
    sys.exit(SKIPPED)
sys.path.insert(0, str(Path(__file__).resolve().parents[4] / "benchmarks"))

import gputime  # noqa: E402
from bench.model_cases import graph_of  # noqa: E402
from bench.model_parts import plain_loop_us  # noqa: E402
from bench.varied_kernels import VariedKernels, spin_of  # noqa: E402

KERNELS = VariedKernels(Path(sys.argv.pop(1)))


def spin(duration_us, stream=0):
    return KERNELS.work(spin_of(duration_us * 1000), stream)


def kinds(timing):
    return {notice.kind for notice in timing.notices}


class Case(unittest.TestCase):
    def assert_takes(self, timing, time_us, share=0.0):
        self.assertIsNotNone(timing.time_us, timing)
        # A spin outlasts its duration by its last read of the clock.
        allowed = timing.uncertainty_us + 0.2 + share * time_us
        self.assertAlmostEqual(timing.time_us, time_us, delta=allowed, msg=str(timing))

    def assert_scales(self, work_of):
        """Four times as many elements take about four times as long, and lose a ranking."""
        small, large = work_of(1 << 25), work_of(1 << 27)
        self.assert_takes(gputime.measure(large), 4 * gputime.measure(small).time_us, 0.15)
        ranking = gputime.rank({"large": large, "small": small})
        self.assertEqual(ranking.winner, "small", ranking)


class Plain(Case):
    def test_a_spin_has_a_time_a_clock_and_no_notice(self):
        timing = gputime.measure(spin(50))
        self.assert_takes(timing, 50)
        self.assertEqual(kinds(timing), set(), timing)
        witness_mhz = KERNELS.witness(spin_of(50_000))["witness_mhz"]
        self.assertAlmostEqual(timing.sm_clock_mhz, witness_mhz, delta=0.01 * witness_mhz)

    def test_a_slow_host_is_noticed_and_not_timed(self):
        launch = spin(20)
        timing = gputime.measure(lambda: (time.sleep(300e-6), launch()))
        self.assert_takes(timing, 20)
        self.assertEqual(kinds(timing), {"host_bound"}, timing)

    def test_work_in_every_fourth_call_has_its_mean(self):
        launch, calls = spin(400), iter(range(10**9))
        timing = gputime.measure(lambda: next(calls) % 4 or launch())
        self.assert_takes(timing, 100)
        self.assertIn("calls_differ", kinds(timing), timing)

    def test_ctrl_c_ends_a_long_measurement_and_the_next_one_works(self):
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        with self.assertRaises(KeyboardInterrupt):
            gputime.measure(spin(1000), min_samples=10_000, max_samples=10_000, time_limit_s=20)
        self.assert_takes(gputime.measure(spin(20)), 20)


class Torch(Case):
    @classmethod
    def setUpClass(cls):
        cls.torch = importlib.import_module("torch")

    def doubling(self, count):
        values = self.torch.ones(count, device="cuda")
        return lambda: values * 2

    def test_eager(self):
        self.assert_scales(self.doubling)

    def test_compiled(self):
        values = self.torch.ones(1 << 26, device="cuda")
        fused = self.torch.compile(lambda x: (x * 2).sin() + 1)
        ranking = gputime.rank(
            {"eager": lambda: (values * 2).sin() + 1, "fused": lambda: fused(values)}
        )
        self.assertEqual(ranking.winner, "fused", ranking)

    def test_a_graph_can_be_measured_again_by_every_method(self):
        graph, work = self.torch.cuda.CUDAGraph(), self.doubling(1 << 25)
        eager = gputime.measure(work)
        with self.torch.cuda.graph(graph):
            work()
        for _ in range(4):
            self.assert_takes(gputime.measure(graph.replay, methods=[]), eager.time_us, 0.05)
        self.torch.cuda.synchronize()

    def test_backward_is_timed_by_every_method(self):
        layer = self.torch.nn.Linear(2048, 2048).cuda()
        batch = self.torch.randn(2048, 2048, device="cuda", requires_grad=True)
        forward = gputime.measure(lambda: layer(batch).sum())
        both = gputime.measure(lambda: layer(batch).sum().backward(), methods=[])
        for name, method in both.methods.items():
            self.assertEqual(method.problem, "", name)
            self.assertTrue(name == "host" or method.median_us > 2 * forward.time_us, both)

    def test_a_chosen_stream_is_used_and_no_memory_is_kept(self):
        stream, matrix = self.torch.cuda.Stream(), self.torch.ones(1024, 1024, device="cuda")
        reserved = set()
        for _ in range(5):
            timing = gputime.measure(lambda: matrix @ matrix, stream=stream)
            self.assertEqual(timing.method, "events_gated", timing)
            reserved.add(self.torch.cuda.memory_reserved())
        self.assertEqual(len(reserved), 1)

    def test_the_example_gate_under_pytest(self):
        if importlib.util.find_spec("pytest") is None:
            self.skipTest("pytest is not installed")
        example = Path(__file__).resolve().parents[4] / "examples" / "pytest_gate"
        arguments = ["-q", "-p", "no:cacheprovider", str(example)]
        self.assertEqual(importlib.import_module("pytest").main(arguments), 0)

    def test_do_bench_is_positive_and_never_raises(self):
        values = self.torch.zeros(256, device="cuda")
        self.assertGreater(min(gputime.do_bench(lambda: values.fill_(1), return_mode="all")), 0)
        with self.assertWarnsRegex(RuntimeWarning, "launches no"):
            self.assertGreater(gputime.do_bench(values[:0].neg_), 0)

    def test_the_data_of_a_product_shows_in_its_clock(self):
        zeros = self.torch.zeros(4096, 4096, device="cuda", dtype=self.torch.bfloat16)
        random = self.torch.randn_like(zeros)
        ranking = gputime.rank({"zeros": lambda: zeros @ zeros, "random": lambda: random @ random})
        self.assertIn("power, not code", str(ranking).splitlines()[-1], ranking)

    def test_a_stream_of_the_accelerator_api_is_made_current(self):
        timing = gputime.measure(self.doubling(1 << 24), stream=self.torch.Stream("cuda"))
        self.assertEqual(timing.method, "events_gated", timing)

    def test_work_that_syncs_falls_back_to_cupti(self):
        values = self.torch.ones(1 << 26, device="cuda")
        timing = gputime.measure(lambda: values.sum().item())
        self.assertEqual(timing.method, "cupti_concurrent", timing)
        self.assert_takes(timing, gputime.measure(values.sum).time_us, 0.05)


class Profiler(Case):
    earlier_calls = 0

    def test_the_profiler_before_and_after(self):
        torch, work = importlib.import_module("torch"), spin(200)
        torch.ones(1, device="cuda")
        for _ in range(self.earlier_calls):
            gputime.measure(work)
        for _ in range(3):
            timing = gputime.measure(work, methods=["events_gated", "cupti_concurrent"])
            self.assert_takes(timing, 200)
            traced = timing.methods["cupti_concurrent"]
            self.assertTrue(
                "torch.profiler" in traced.problem or abs(traced.time_us - 200) < 1, timing
            )
            with torch.profiler.profile(
                activities=[torch.profiler.ProfilerActivity.CUDA]
            ) as profile:
                for _ in range(5):
                    work()
                torch.cuda.synchronize()
            spans = [
                each.time_range.elapsed_us()
                for each in profile.events()
                if "witnessed" in each.name
            ]
            self.assertEqual([round(each / 10) for each in spans], [20] * 5)


class LateProfiler(Profiler):
    # Each of these attaches CUPTI and detaches it.
    earlier_calls = 12


class Triton(Case):
    def test_the_autotuner_chooses_by_do_bench(self):
        import torch
        import triton
        import triton.language as tl

        configs = [triton.Config({"block": block}) for block in (16, 2048)]

        @triton.autotune(configs, key=[], do_bench=gputime.do_bench)
        @triton.jit
        def double(values, block: tl.constexpr):
            places = values + tl.program_id(0) * block + tl.arange(0, block)
            tl.store(places, tl.load(places) * 2)

        values = torch.zeros(1 << 24, device="cuda")

        def work():
            double[lambda chosen: (len(values) // chosen["block"],)](values)

        # The tuning happens within the first call.
        gputime.measure(work)
        self.assertEqual(double.best_config.kwargs["block"], 2048)
        theirs = triton.testing.do_bench(work)
        self.assertAlmostEqual(gputime.do_bench(work), theirs, delta=0.25 * theirs)


class Guest(Case):
    def test_a_graph_stays_as_fast_as_it_was(self):
        torch = importlib.import_module("torch")
        values = torch.zeros(256, device="cuda")
        replay = graph_of(lambda: [values.add_(1) for _ in range(500)])
        before = plain_loop_us(replay, 0.05)
        for _ in range(12):
            gputime.do_bench(values.neg_)
            gputime.measure(values.neg_)
        gputime.rank({"a": values.neg_, "b": values.abs_}, cache="flushed")
        self.assertAlmostEqual(plain_loop_us(replay, 0.05), before, delta=0.01 * before)


class Cupy(Case):
    def test_on_the_default_stream_and_on_another(self):
        cupy = importlib.import_module("cupy")

        def doubling(count):
            values = cupy.ones(count, dtype="float32")
            return lambda: values * 2

        self.assert_scales(doubling)
        with cupy.cuda.Stream(non_blocking=True):
            self.assertEqual(gputime.measure(doubling(1 << 25)).method, "events_gated")


class Jax(Case):
    def test_work_on_a_stream_of_its_own_gets_a_time(self):
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        jax = importlib.import_module("jax")
        double = jax.jit(lambda x: x * 2)

        def doubling(count):
            values = jax.numpy.ones(count)
            return lambda: double(values)

        self.assert_scales(doubling)
        work = doubling(1 << 27)
        self.assert_takes(gputime.measure(work), gputime.do_bench(work) * 1e3, 0.1)
        overlapped = plain_loop_us(work)
        blocking = plain_loop_us(lambda: work().block_until_ready())
        self.assertLess(gputime.measure(work).loop_us, (overlapped + blocking) / 2)


if __name__ == "__main__":
    unittest.main()
