// What gputime::measure leaves in its caller's process, and on disk.

#include <set>
#include <thread>

#include "core/environment.hpp"
#include "harness/cupti/loader.hpp"
#include "harness/cupti/tracer.hpp"
#include "kernels/cuda/graphs.hpp"
#include "tests/library/gpu/spins.hpp"
#include "tests/support/support.hpp"

namespace gputime::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Process = OnGpu;

/// Runs the current test again in a new process, and returns true; in that process it returns
/// false. A process loads CUPTI only once, and attaches it only so often.
bool ran_in_new_process(const std::string& cupti = variable_or("GPUTIME_CUPTI")) {
  if (!variable_or("GPUTIME_TEST_IN_NEW_PROCESS").empty()) {
    return false;
  }
  const std::string test = testing::UnitTest::GetInstance()->current_test_info()->name();
  const Finished run =
      run_program(built_program("library_gpu_tests"), {"--gtest_filter=Process." + test},
                  {{"GPUTIME_TEST_IN_NEW_PROCESS", "1"}, {"GPUTIME_CUPTI", cupti}});
  EXPECT_EQ(run.code, 0) << run.output;
  EXPECT_THAT(run.output, HasSubstr("PASSED  ] 1 test"));
  return true;
}

Work failing_at(int call) {
  return [call](cudaStream_t stream) mutable {
    spin(5us, stream);
    if (--call == 0) {
      throw std::runtime_error("the work's own");
    }
  };
}

TEST_F(Process, WhatTheWorkThrowsIsPassedOnFromEveryStage) {
  // The first call, the one behind the trial gate, and then the loop, the inspection or a sample.
  for (const int call : {1, 5, 6, 7, 12, 18, 20}) {
    for (const Method method : {Method::events_gated, Method::cupti_concurrent}) {
      EXPECT_THAT(
          [&] { static_cast<void>(measure(failing_at(call), {.methods = {method}, .calls = 40})); },
          ThrowsMessage<std::runtime_error>("the work's own"))
          << "call " << call << " with " << name(method);
    }
  }
  EXPECT_THROW(static_cast<void>(measure(spinning(5us), {.set_up = failing_at(3)})),
               std::runtime_error);
  const Timings timings = measure(spinning(5us));
  EXPECT_TRUE(takes(timings[Method::cupti_concurrent].calibrated, 5us)) << timings;
}

TEST_F(Process, ACallFromWithinTheWorkIsRefused) {
  const Work nested = [](cudaStream_t) { static_cast<void>(measure(spinning(5us))); };
  EXPECT_THAT([&] { static_cast<void>(measure(nested)); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("calls measure")));
}

TEST_F(Process, AGraphCanBeMeasuredAgainAndAgain) {
  if (ran_in_new_process()) {
    return;
  }
  const GraphExec graph = capture([](cudaStream_t stream) { spin(20us, stream); });

  for (int call = 0; call < 12; ++call) {
    const Timings timings =
        measure([&](cudaStream_t stream) { CUDA_CHECK(cudaGraphLaunch(graph.get(), stream)); },
                {.max_samples = 62, .inspect = call % 2 == 0});
    // A graph's launch costs the GPU a little more than a kernel's.
    EXPECT_TRUE(takes(timings.calibrated(), 20us, 2us)) << timings;
    EXPECT_THAT(timings[Method::cupti_serial].problem, HasSubstr("graph"));
  }
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

TEST_F(Process, TheLibrarysStreamLivesAsLongAsTheContext) {
  std::set<cudaStream_t> given;
  const Work work = [&](cudaStream_t stream) {
    given.insert(stream);
    spin(20us, stream);
  };
  for (int call = 0; call < 2; ++call) {
    static_cast<void>(measure(work, {.until_timed = true}));
  }
  ASSERT_EQ(given.size(), 1U);
  EXPECT_EQ(cudaStreamSynchronize(*given.begin()), cudaSuccess);
  CUDA_CHECK(cudaDeviceReset());
  EXPECT_TRUE(takes(measure(work, {.until_timed = true}).calibrated(), 20us));
}

TEST_F(Process, OtherThreadsSurviveCuptiBeingDetached) {
  if (ran_in_new_process()) {
    return;
  }
  std::vector<std::jthread> others;
  others.reserve(4);
  while (others.size() < others.capacity()) {
    others.emplace_back([](const std::stop_token& stop) {
      const Event event = make_event();
      while (!stop.stop_requested()) {
        ASSERT_EQ(cudaEventQuery(event.get()), cudaSuccess);
      }
    });
  }
  for (int call = 0; call < 50; ++call) {
    EXPECT_TRUE(takes(measure(spinning(20us), {.until_timed = true}).calibrated(), 20us)) << call;
  }
}

TEST_F(Process, ManyCallsKeepNoMemory) {
  if (ran_in_new_process()) {
    return;
  }
  const auto free_after = [](int calls) {
    for (int call = 0; call < calls; ++call) {
      static_cast<void>(measure(spinning(5us), {.until_timed = true}));
    }
    std::size_t free = 0;
    std::size_t total = 0;
    CUDA_CHECK(cudaMemGetInfo(&free, &total));
    return free;
  };
  // CUPTI leaks each time that it is used, which ordinary work does 64 times.
  const std::size_t before = free_after(64);
  EXPECT_EQ(free_after(100), before);
}

TEST_F(Process, ACaptureIsRefusedAndGoesOn) {
  EXPECT_NO_THROW(static_cast<void>(capture([](cudaStream_t stream) {
    EXPECT_THAT([&] { static_cast<void>(measure(spinning(5us), {.stream = stream})); },
                ThrowsMessage<std::invalid_argument>(HasSubstr("capturing")));
  })));
}

TEST_F(Process, CuptiIsLeftDetached) {
  const std::string watched = built_program("libwatched_cupti.so");
  if (ran_in_new_process(watched)) {
    return;
  }
  const auto open_attachments = SharedLibrary{watched}.require<int()>("open_attachments");
  bool was_attached = false;
  static_cast<void>(measure([&](cudaStream_t stream) {
    was_attached = was_attached || open_attachments() > 0;
    spin(5us, stream);
  }));
  EXPECT_TRUE(was_attached);
  EXPECT_EQ(open_attachments(), 0);

  EXPECT_THROW(static_cast<void>(
                   measure(failing_at(12), {.methods = {Method::cupti_serial}, .loop = false})),
               std::runtime_error);
  EXPECT_EQ(open_attachments(), 0) << "after the work threw";
}

TEST_F(Process, AnotherProfilerKeepsCuptiAndItsRecords) {
  static_cast<void>(measure(spinning(5us), {.methods = {Method::cupti_concurrent}}));
  // This program's copy of the harness is a client apart from the library's.
  cupti::Tracer profiler;
  const Timings timings = measure(spinning(20us));
  EXPECT_THAT(notices_of(timings), ElementsAre("not_inspected")) << timings;
  EXPECT_THAT(timings[Method::cupti_concurrent].problem, HasSubstr("another profiler"));
  EXPECT_THAT(timings[Method::cupti_serial].problem, HasSubstr("another profiler"));
  EXPECT_TRUE(takes(timings.calibrated(), 20us)) << timings;
  {
    const cupti::Tag tag(0);
    spin(5us, cudaStreamLegacy);
  }
  EXPECT_EQ(profiler.stop().by_tag(cupti::Activity::Kind::kernel, 1).front().size(), 1U);
  cupti::finalize();
}

TEST_F(Process, SavedRecordsAreReportedAndCompared) {
  const Scratch scratch;
  const std::string before = save(measure(spinning(20us), {.name = "spin"}), scratch.path());
  const std::string after = save(measure(spinning(40us), {.name = "spin"}), scratch.path());
  const Finished report = run_gputime({"report", before});
  EXPECT_EQ(report.code, 0) << report.output;
  EXPECT_THAT(report.output, HasSubstr("TIMED: spin: "));
  const Finished slower = run_gputime({"compare", before, after});
  EXPECT_EQ(slower.code, 1) << slower.output;
  const Finished faster = run_gputime({"compare", after, before});
  EXPECT_EQ(faster.code, 0) << faster.output;
}

}  // namespace
}  // namespace gputime::test
