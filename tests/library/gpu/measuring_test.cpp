// What gputime::measure makes of each kind of work. A failure prints the whole table.

#include <thread>

#include "harness/experiments/bench.hpp"
#include "harness/methods/clock_reads.hpp"
#include "kernels/cuda/owners.hpp"
#include "kernels/factories.hpp"
#include "tests/library/gpu/spins.hpp"

namespace gputime::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Measuring = OnGpu;

/// The GPU's time between two kernels that are queued already: 1 to 3 µs.
constexpr Microseconds gap = 5us;

TEST_F(Measuring, EveryMethodTimesASpin) {
  const Timings timings = measure(spinning(20us));
  EXPECT_THAT(notices_of(timings), IsEmpty()) << timings;
  ASSERT_EQ(timings.methods.size(), methods.size());
  for (const Timing& timing : timings.methods) {
    EXPECT_GE(timing.samples.size(), 31U) << name(timing.method) << ": " << timing.problem;
    if (timing.method != Method::host) {
      EXPECT_TRUE(takes(timing.calibrated, 20us)) << name(timing.method) << '\n' << timings;
      EXPECT_GT(timing.median, 20us) << name(timing.method);
    }
  }
  // Two steps of the coarsest healthy clock, and as much again for the intervals.
  EXPECT_LT(timings.calibrated().value_or(Calibrated{.uncertainty = 1s}).uncertainty, 4.1us)
      << timings;
}

TEST_F(Measuring, AnEmptyKernelIsTooShortButIsNotNothing) {
  const Work work = [](cudaStream_t stream) { launch_kernel(device::noop, {}, stream); };
  const Timings timings = measure(work);
  EXPECT_THAT(notices_of(timings), IsEmpty()) << timings;
  EXPECT_TRUE(takes(timings.calibrated(), 0us)) << timings;
  const Timings untraced = measure(work, {.methods = {Method::events_gated}, .inspect = false});
  EXPECT_THAT(notices_of(untraced), ElementsAre("not_inspected")) << untraced;
}

TEST_F(Measuring, AllDimensionsOfAGridAreCounted) {
  const Timings timings = measure(
      [](cudaStream_t stream) {
        CUDA_CHECK(cudaLaunchKernel(reinterpret_cast<const void*>(device::noop), dim3{1, 100, 3},
                                    dim3{32}, nullptr, 0, stream));
      },
      {.methods = {Method::events_gated}});
  const Measurement& inspection = timings.record->measurements.back();
  ASSERT_EQ(inspection.problem, "");
  EXPECT_EQ(inspection.counts.at("blocks"), 300);
}

TEST_F(Measuring, WorkThatSynchronizes) {
  const Timings timings = measure([](cudaStream_t stream) {
    spin(20us, stream);
    CUDA_CHECK(cudaDeviceSynchronize());
  });
  EXPECT_THAT(notices_of(timings), ElementsAre("synchronizes")) << timings;
  EXPECT_THAT(timings[Method::events_gated].problem, HasSubstr("gate"));
  EXPECT_TRUE(takes(timings.calibrated(), 20us)) << timings;
}

TEST_F(Measuring, WorkThatLaunchesNothing) {
  const Timings timings = measure([](cudaStream_t) {});
  EXPECT_THAT(notices_of(timings), ElementsAre("launches_nothing")) << timings;
  EXPECT_FALSE(timings.best) << timings;
}

TEST_F(Measuring, BriefWorkOnTheDefaultStream) {
  const Timings timings = measure([](cudaStream_t) { spin(5us, cudaStreamLegacy); });
  EXPECT_THAT(notices_of(timings), ElementsAre("other_stream")) << timings;
  EXPECT_FALSE(timings[Method::events_gated].calibrated);
  EXPECT_TRUE(takes(timings.calibrated(), 5us)) << timings;
}

TEST_F(Measuring, LongWorkOnAnotherStreamShowsWithoutCupti) {
  const Stream other = make_stream();
  const Timings timings = measure([&](cudaStream_t) { spin(300us, other.get()); },
                                  {.methods = {Method::events_gated}, .inspect = false});
  EXPECT_THAT(notices_of(timings), ElementsAre("not_inspected", "other_stream")) << timings;
  EXPECT_FALSE(timings.best) << timings;
}

/// A long kernel on another stream, beside a shorter one on the given stream.
Timings measure_fork(bool join) {
  const Stream other = make_stream();
  const Event forked = make_event(cudaEventDisableTiming);
  const Event joined = make_event(cudaEventDisableTiming);
  return measure([&](cudaStream_t stream) {
    CUDA_CHECK(cudaEventRecord(forked.get(), stream));
    CUDA_CHECK(cudaStreamWaitEvent(other.get(), forked.get()));
    spin(200us, other.get());
    spin(50us, stream);
    if (join) {
      CUDA_CHECK(cudaEventRecord(joined.get(), other.get()));
      CUDA_CHECK(cudaStreamWaitEvent(stream, joined.get()));
    }
  });
}

TEST_F(Measuring, AForkThatIsJoined) {
  const Timings timings = measure_fork(true);
  EXPECT_THAT(notices_of(timings), ElementsAre("several_kernels")) << timings;
  EXPECT_TRUE(takes(timings.calibrated(), 200us, gap)) << timings;
  EXPECT_THAT(timings[Method::cupti_serial].problem, HasSubstr("overlap")) << timings;
}

TEST_F(Measuring, AForkThatIsNotJoined) {
  const Timings timings = measure_fork(false);
  EXPECT_THAT(notices_of(timings), ElementsAre("several_kernels", "other_stream")) << timings;
}

TEST_F(Measuring, KernelsOnUnrelatedStreamsAreNotTracedSerially) {
  const Stream other = make_stream();
  // The gate holds the first until the second has ended, so the inspection sees no overlap.
  const Timings timings = measure(
      [&](cudaStream_t stream) {
        spin(50us, stream);
        spin(5us, other.get());
      },
      {.methods = {Method::cupti_serial}});
  EXPECT_THAT(timings[Method::cupti_serial].problem, HasSubstr("may overlap")) << timings;
}

TEST_F(Measuring, WorkFromAnotherThreadIsTimedByEveryMethod) {
  const Timings timings =
      measure([](cudaStream_t stream) { std::jthread{[stream] { spin(500us, stream); }}.join(); });
  EXPECT_THAT(notices_of(timings), IsEmpty()) << timings;
  for (const Timing& timing : timings.methods) {
    EXPECT_TRUE(timing.method == Method::host || takes(timing.calibrated, 500us, 100us)) << timings;
  }
  EXPECT_TRUE(takes(timings[Method::cupti_concurrent].calibrated, 500us)) << timings;
}

TEST_F(Measuring, ARefusedLaunchIsNamed) {
  const auto refused = [](cudaStream_t stream) {
    // More shared memory than a kernel gets without asking.
    EXPECT_NE(cudaLaunchKernel(reinterpret_cast<const void*>(device::noop), {}, {}, nullptr,
                               64 << 10, stream),
              cudaSuccess);
    static_cast<void>(cudaGetLastError());
  };
  const Timings alone = measure(refused);
  EXPECT_THAT(notices_of(alone), ElementsAre("launch_failed", "launches_nothing")) << alone;
  EXPECT_FALSE(alone.best) << alone;
  const Timings after_a_spin = measure([&](cudaStream_t stream) {
    spin(20us, stream);
    refused(stream);
  });
  ASSERT_THAT(notices_of(after_a_spin), ElementsAre("launch_failed")) << after_a_spin;
  EXPECT_THAT(after_a_spin.notices.front().message, HasSubstr("cudaErrorInvalidValue"));
}

TEST_F(Measuring, LaterCallsThatDoLess) {
  const Timings timings = measure([first = true](cudaStream_t stream) mutable {
    spin(std::exchange(first, false) ? 600us : 3us, stream);
  });
  EXPECT_THAT(notices_of(timings), ElementsAre("does_less_later")) << timings;
}

TEST_F(Measuring, AChosenStreamIsTheOneThatTheWorkGets) {
  const Stream own = make_stream();
  for (cudaStream_t chosen : {own.get(), cudaStream_t{}, cudaStreamPerThread}) {
    const Work work = [&](cudaStream_t stream) {
      EXPECT_EQ(stream, chosen);
      spin(20us, stream);
    };
    const Timings timings = measure(work, {.stream = chosen, .until_timed = true});
    EXPECT_EQ(timings.best, Method::events_gated) << timings;
    EXPECT_TRUE(takes(timings.calibrated(), 20us)) << timings;
  }
}

TEST_F(Measuring, ARankingTellsSpinsApart) {
  const Ranking ranking =
      rank({{"long", spinning(10'500ns)}, {"short", spinning(10us)}, {"again", spinning(10us)}});
  EXPECT_EQ(ranking.verdict("long", "short"), Ranking::Verdict::slower) << ranking;
  EXPECT_EQ(ranking.verdict("again", "short"), Ranking::Verdict::same) << ranking;
  EXPECT_NEAR(ranking.ratio("long", "short").value, 1.05, 0.01) << ranking;
}

TEST_F(Measuring, SeveralKernelsInARow) {
  const Timings timings = measure([](cudaStream_t stream) {
    spin(20us, stream);
    spin(30us, stream);
  });
  EXPECT_THAT(notices_of(timings), ElementsAre("several_kernels")) << timings;
  EXPECT_TRUE(takes(timings.calibrated(), 50us, gap)) << timings;
  EXPECT_FALSE(timings[Method::cupti_serial].calibrated) << timings;
}

Work spinning_often(int count, Nanoseconds each, bool synced = false) {
  return [=](cudaStream_t stream) {
    for (int launch = 0; launch < count; ++launch) {
      spin(each, stream);
      if (synced) {
        CUDA_CHECK(cudaStreamSynchronize(stream));
      }
    }
  };
}

TEST_F(Measuring, TheGpusTimeHasOneMeaningWithAFullQueueOrSyncs) {
  const auto time_of = [](const Work& work) { return measure(work, {.until_timed = true}); };
  const Timings gated = time_of(spinning_often(1000, 1us));
  ASSERT_EQ(gated.best, Method::events_gated) << gated;
  const Microseconds each = gated.calibrated().value_or(Calibrated{}).time / 1000;
  for (const auto& [count, synced] : {std::pair{1100, false}, {100, true}}) {
    const Timings traced = time_of(spinning_often(count, 1us, synced));
    EXPECT_EQ(traced.best, Method::cupti_concurrent) << traced;
    EXPECT_TRUE(takes(traced.calibrated(), count * each, gap)) << gated << traced;
  }
}

Microseconds loop_of(const Work& work) {
  return measure(work, {.until_timed = true}).loop.value_or(Loop{}).time;
}

TEST_F(Measuring, ALoopHasThePaceOfTheSlowerSideOnAnyStream) {
  EXPECT_NEAR(loop_of(spinning(200us)).count(), 202, 3);
  EXPECT_NEAR(loop_of([](cudaStream_t stream) {
                busy_wait(300us);
                spin(200us, stream);
              }).count(),
              310, 10);
  const Stream other = make_stream();
  EXPECT_NEAR(loop_of([&](cudaStream_t) { spin(200us, other.get()); }).count(), 203, 5);
}

TEST_F(Measuring, TimesThatDisagreeHaveNoWinner) {
  const std::vector<Candidate> candidates{{"even", spinning(50us)},
                                          {"slow host", [](cudaStream_t stream) {
                                             busy_wait(100us);
                                             spin(20us, stream);
                                           }}};
  const Ranking both = rank(candidates);
  EXPECT_EQ(both.winner, std::nullopt) << both;
  EXPECT_EQ(rank(candidates, {.by = Time::gpu}).winner, "slow host");
  EXPECT_EQ(rank(candidates, {.by = Time::loop}).winner, "even");
}

TEST_F(Measuring, WorkThatAlternatesBeatsNoTwinAndWorkThatSometimesWaitsSpoilsNoPair) {
  const Work alternating = [call = 0](cudaStream_t stream) mutable {
    spin(++call % 2 == 0 ? 300us : 600us, stream);
  };
  const Ranking twins = rank({{"a", alternating}, {"b", alternating}});
  EXPECT_EQ(twins.winner, std::nullopt) << twins;
  const Work waiting = [call = 0](cudaStream_t stream) mutable {
    spinning_often(1, 90us, ++call % 8 == 0)(stream);
  };
  const Ranking ranking = rank({{"a", spinning(10us)}, {"b", spinning(20us)}, {"waits", waiting}});
  EXPECT_TRUE(ranking["a"][Method::events_gated].measured()) << ranking;
  EXPECT_EQ(ranking.verdict("waits", "b"), Ranking::Verdict::slower) << ranking;
}

TEST_F(Measuring, AFixedNumberOfCallsHoldsForAnyWork) {
  for (const Work& work :
       {spinning(20us), spinning_often(1, 20us, true), Work{[](cudaStream_t) {}}}) {
    int calls = 0;
    const Timings timings = measure(
        [&](cudaStream_t stream) {
          ++calls;
          work(stream);
        },
        {.calls = 50});
    EXPECT_EQ(calls, 50);
    EXPECT_TRUE(timings.noticed(Notice::Kind::launches_nothing) ||
                takes(timings.calibrated(), 20us))
        << timings;
  }
}

TEST_F(Measuring, AHurryCallsLongWorkLessOftenThanTriton) {
  for (const bool synced : {false, true}) {
    int calls = 0;
    const Timings timings = measure(
        [&](cudaStream_t stream) {
          ++calls;
          spinning_often(1, 30ms, synced)(stream);
        },
        {.time_limit = 33ms, .inspect = false, .until_timed = true, .loop = false, .hurry = true});
    EXPECT_EQ(calls, 5);
    EXPECT_NEAR(timings.calibrated().value_or(Calibrated{}).time.count(), 30e3, 10) << timings;
  }
}

TEST_F(Measuring, SetUpPrecedesEveryCallAndIsNotTimed) {
  bool prepared = false;
  int unprepared_calls = 0;
  const Work set_up = [&](cudaStream_t stream) {
    spin(200us, stream);
    prepared = true;
  };
  const Timings timings = measure(
      [&](cudaStream_t stream) {
        unprepared_calls += std::exchange(prepared, false) ? 0 : 1;
        spin(10us, stream);
      },
      {.set_up = set_up, .max_samples = 62});
  EXPECT_EQ(unprepared_calls, 0);
  EXPECT_THAT(notices_of(timings), IsEmpty()) << timings;
  EXPECT_TRUE(takes(timings.calibrated(), 10us)) << timings;
  for (const Timing& timing : timings.methods) {
    EXPECT_LT(timing.median, 200us) << timings;
  }
}

TEST_F(Measuring, AFlushedCacheSlowsAKernelWhoseDataFitsIt) {
  const Bench bench(Level::quick, 0);
  const auto scale = make_scale_of(device_attribute(cudaDevAttrL2CacheSize) / 4, bench.sizing());
  const Work work = [&](cudaStream_t stream) { scale.launch(stream, nullptr); };
  const Timings warm = measure(work, {.methods = {Method::events_gated}, .inspect = false});
  const Timings flushed =
      measure(work, {.methods = {Method::events_gated}, .cache = Cache::flushed, .inspect = false});
  EXPECT_GT(flushed[Method::events_gated].low, warm[Method::events_gated].high) << warm << flushed;
}

TEST_F(Measuring, SamplingStopsOnceTheIntervalIsTightOrTimeIsUp) {
  const Timings steady = measure(spinning(100us), {.methods = {Method::events_gated}});
  EXPECT_EQ(steady[Method::events_gated].samples.size(), 31U) << steady;
  const Timings hurried =
      measure(spinning(100us), {.methods = {Method::events_gated}, .time_limit = 1us});
  EXPECT_EQ(hurried[Method::events_gated].samples.size(), 9U) << hurried;
}

}  // namespace
}  // namespace gputime::test
