// What the library makes of synthetic CUPTI records.

#include <gmock/gmock.h>

#include "core/errors.hpp"
#include "harness/cupti/activity.hpp"
#include "library/measure/guest_cupti.hpp"
#include "library/measure/inspection.hpp"

namespace gputime::test {
namespace {

using namespace std::chrono_literals;
using cupti::Activity;
using testing::HasSubstr;

void add(cupti::ActivityLog& trace, Activity::Kind kind, std::uint64_t tag, Nanoseconds start,
         Nanoseconds end) {
  const auto correlation = static_cast<std::uint32_t>(trace.activities.size() + 1);
  trace.activities.push_back({kind, correlation, start, end});
  trace.activities.push_back(
      {.kind = Activity::Kind::tag, .correlation = correlation, .value = tag});
}

void expect_refusal(const cupti::ActivityLog& trace, const char* cause) {
  EXPECT_THAT([&] { static_cast<void>(trace.work_by_tag(3)); },
              testing::ThrowsMessage<Unsupported>(HasSubstr(cause)));
}

TEST(WorkByTag, GathersEachCallsWorkAndLeavesOutHousekeeping) {
  cupti::ActivityLog trace;
  add(trace, Activity::Kind::kernel, 2, 50us, 60us);
  add(trace, Activity::Kind::copy, 1, 20us, 25us);
  add(trace, Activity::Kind::kernel, cupti::untimed_tag, 0us, 0us);
  add(trace, Activity::Kind::call, 1, 1us, 99us);
  add(trace, Activity::Kind::kernel, 1, 12us, 20us);
  add(trace, Activity::Kind::memset, 1, 10us, 11us);
  const auto groups = trace.work_by_tag(4);
  EXPECT_THAT(groups, testing::ElementsAre(testing::IsEmpty(), testing::SizeIs(3),
                                           testing::SizeIs(1), testing::IsEmpty()));
  EXPECT_EQ(cupti::span_of(groups.at(1)), 15us);
}

TEST(WorkByTag, RefusesATraceThatIsNotWhole) {
  expect_refusal({.dropped = 1}, "dropped");
  expect_refusal({.activities = {{Activity::Kind::kernel, 7, 1us, 2us}}}, "cannot match");
  for (const auto& [start, end] : {std::pair{0us, 0us}, {5us, 4us}}) {
    cupti::ActivityLog trace;
    add(trace, Activity::Kind::kernel, 1, start, end);
    expect_refusal(trace, "invalid times");
  }
}

TEST(WorkByTag, AnotherThreadsWorkBelongsToTheCallThatWasRunning) {
  cupti::ActivityLog trace;
  for (const auto call : {5us, 15us, 25us, 35us, 45us}) {
    const auto correlation = static_cast<std::uint32_t>(100 + call.count());
    trace.activities.push_back({Activity::Kind::call, correlation, call, call + 1us});
    trace.activities.push_back({Activity::Kind::kernel, correlation, call + 50us, call + 51us});
  }
  // The measuring thread's own tag holds, whenever its call was made.
  add(trace, Activity::Kind::kernel, cupti::untimed_tag, 16us, 17us);
  const std::array<cupti::TaggedTime, 2> times{{{1, 10us, 20us}, {2, 30us, 40us}}};
  trace.tag_other_threads(times);
  const auto starts_at = [](Nanoseconds start) {
    return testing::ElementsAre(testing::Field(&Activity::start, start));
  };
  EXPECT_THAT(trace.work_by_tag(3),
              testing::ElementsAre(testing::IsEmpty(), starts_at(65us), starts_at(85us)));
}

TEST(WorkByTag, ARefusedLaunchIsNamedOnceAndIsNoWork) {
  constexpr int invalid_value = 1;
  constexpr int not_ready = 600;
  cupti::ActivityLog trace;
  add(trace, Activity::Kind::kernel, 1, 10us, 10us);
  trace.activities.push_back(
      {Activity::Kind::call, 1, 2us, 3us, 0, "cuLaunchKernel", invalid_value});
  trace.activities.push_back(
      {Activity::Kind::call, 1, 1us, 4us, 0, "__cudaLaunchKernel_v13000", invalid_value});
  add(trace, Activity::Kind::kernel, 1, 20us, 30us);
  trace.activities.push_back(
      {Activity::Kind::call, 5, 5us, 6us, 0, "cudaEventQuery_v3020", not_ready});
  trace.drop_refused_work();
  EXPECT_EQ(cupti::span_of(trace.work_by_tag(2).at(1)), 10us);
  EXPECT_THAT(
      own::count_parts({.failed_launches = trace.failed_launches(1)}).offenders,
      testing::ElementsAre("cudaLaunchKernel returned cudaErrorInvalidValue (invalid argument)"));
}

Activity kernel(Nanoseconds start, Nanoseconds end) {
  return {Activity::Kind::kernel, 0, start, end};
}

/// The gate opens at 300 µs, and the stream goes on at 400 µs.
auto counts_of(std::vector<Activity> work, bool gated = true) {
  return own::count_parts({gated ? std::optional{kernel(1us, 300us)} : std::nullopt,
                           std::move(work), kernel(400us, 401us)})
      .counts;
}

TEST(Inspection, WorkInTheStreamsOrderHasNotEscaped) {
  // A coarse clock may put the ends a step out of order.
  const auto counts = counts_of(
      {kernel(350us, 401us), kernel(299us, 350us), {Activity::Kind::copy, 0, 310us, 360us}});
  EXPECT_EQ(counts.at("kernels"), 2);
  EXPECT_EQ(counts.at("transfers"), 1);
  EXPECT_EQ(counts.at("escaped"), 0);
  EXPECT_EQ(counts.at("overlaps"), 0);
}

TEST(Inspection, WorkThatDoesNotWaitOrIsNotWaitedForHasEscaped) {
  EXPECT_EQ(counts_of({kernel(20us, 25us)}).at("escaped"), 1);
  EXPECT_EQ(counts_of({kernel(305us, 410us)}).at("escaped"), 1);
  EXPECT_EQ(counts_of({kernel(20us, 25us)}, false).at("escaped"), 0);
}

TEST(Inspection, OnlyALoneKernelHasANumberOfBlocks) {
  const Activity many_blocks{Activity::Kind::kernel, 0, 310us, 320us, 300};
  EXPECT_EQ(counts_of({{Activity::Kind::copy, 0, 305us, 310us, 4096}, many_blocks}).at("blocks"),
            300);
  EXPECT_EQ(counts_of({many_blocks, many_blocks}).at("blocks"), 0);
}

TEST(Inspection, OnlyKernelsThatCannotWaitForEachOtherAreTracedSerially) {
  const auto objects = [](std::vector<Activity> work) {
    return !own::objection_to_serial({.counts = counts_of(std::move(work))}).empty();
  };
  EXPECT_FALSE(objects({kernel(305us, 310us), kernel(312us, 320us)}));
  EXPECT_FALSE(objects({kernel(20us, 25us)}));
  EXPECT_TRUE(objects({kernel(305us, 315us), kernel(312us, 320us)}));
  EXPECT_TRUE(objects({kernel(20us, 25us), kernel(312us, 320us)}));
  EXPECT_NE(own::objection_to_serial({.status = Status::unsupported}), "");
}

TEST(Inspection, AGraphIsNeverTracedSerially) {
  const own::MarkedCall call{
      .work = {kernel(305us, 310us)}, .after = kernel(400us, 401us), .graph_kernels = 1};
  EXPECT_THAT(own::objection_to_serial(own::count_parts(call)), HasSubstr("graph"));
  // A graph can hide behind a wrong correlation id.
  EXPECT_THAT(own::objection_to_serial({.counts = counts_of({})}), HasSubstr("saw no work"));
}

TEST(Gaps, AreWhereNothingRuns) {
  EXPECT_EQ(cupti::gaps_in({kernel(50us, 60us), kernel(1us, 30us), kernel(5us, 10us)}).total, 20us);
}

TEST(Gaps, WithinOneLaunchOfAGraphAreNotBetweenLaunches) {
  const auto node = [](std::uint32_t launch, Nanoseconds start) {
    return Activity{.correlation = launch, .start = start, .end = start + 1us, .in_graph = true};
  };
  EXPECT_EQ(cupti::gaps_in({node(1, 1us), node(1, 3us), node(2, 9us)}).between_launches, 1);
}

TEST(OtherGpu, IsToldByTheWorksOwnRecords) {
  const cupti::ActivityLog log{
      {{.device = 3}, {.label = "_ZN7gputime6device4noopEv", .device = 2}}};
  const auto elsewhere = [&](const Activity& work) { return log.ran_elsewhere({&work, 1}); };
  EXPECT_FALSE(elsewhere({.device = 2}));
  EXPECT_TRUE(elsewhere({.device = 3}));
  EXPECT_TRUE(elsewhere({.kind = Activity::Kind::memset, .device = 3}));
}

TEST(Inspection, KernelsOfAForkOverlap) {
  const auto counts = counts_of({kernel(360us, 370us), kernel(305us, 390us), kernel(310us, 320us)});
  EXPECT_EQ(counts.at("overlaps"), 2);
  EXPECT_EQ(counts.at("escaped"), 0);
}

TEST(GuestCupti, IsRefusedWhereItCanHangTheProcess) {
  // This version is refused anywhere, which ends each call before CUPTI is needed.
  const auto expect_refusal = [](Sharing sharing, const char* capability, const char* cause) {
    const Record record{.gpu = {.compute_capability = capability},
                        .sharing = sharing,
                        .software = {.cupti = "130000"}};
    EXPECT_THAT([&] { own::require_safe_cupti(record); },
                testing::ThrowsMessage<Unsupported>(HasSubstr(cause)))
        << capability;
  };
  expect_refusal(Sharing::mps, "8.0", "under MPS");
  expect_refusal(Sharing::mps, "9.0", "deadlock");
  expect_refusal(Sharing::mps, "10.0", "deadlock");
  expect_refusal(Sharing::time_sliced, "8.0", "deadlock");
}

}  // namespace
}  // namespace gputime::test
