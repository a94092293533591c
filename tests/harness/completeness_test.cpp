#include "harness/cupti/completeness.hpp"

#include <gmock/gmock.h>

#include "harness/cupti/loader.hpp"
#include "kernels/cuda/cuda_check.hpp"

namespace gputime::cupti {
namespace {

using namespace std::chrono_literals;
using Kind = Activity::Kind;
using Counts = std::map<std::string, std::int64_t>;

std::uint64_t blocks_of(std::size_t launch) { return 1 + launch % 7; }

/// Launch n is `activities[2n]`, and its tag comes after it: records arrive in no order.
ActivityLog synthetic_launches(std::uint32_t count) {
  ActivityLog trace{.closed = 1s};
  for (std::uint32_t launch = 0; launch < count; ++launch) {
    trace.activities.push_back({Kind::kernel, 100 + launch, 10us * (launch + 1),
                                10us * (launch + 1) + 2us, blocks_of(launch)});
    trace.activities.push_back({.kind = Kind::tag, .correlation = 100 + launch, .value = launch});
  }
  return trace;
}

const experiment::RecordCounts audited =
    experiment::TraceCompleteness{experiment::CountedWork::kernels}.counts;

Counts nonzero(const Measurement& result) {
  Counts counts{result.counts.begin(), result.counts.end()};
  std::erase_if(counts,
                [](const auto& entry) { return entry.second == 0 || entry.first == "expected"; });
  return counts;
}

Counts audit_ten(const std::function<void(ActivityLog&)>& damage) {
  ActivityLog trace = synthetic_launches(10);
  damage(trace);
  Measurement result;
  count_records(trace, {.launches = 10, .signature = blocks_of}, audited, result);
  return nonzero(result);
}

TEST(Audit, CountsEachFlawUnderItsOwnName) {
  EXPECT_EQ(audit_ten([](ActivityLog&) {}), (Counts{{"valid", 10}}));
  EXPECT_EQ(audit_ten([](ActivityLog& trace) { trace.activities[4].start = 0ns; }),
            (Counts{{"valid", 9}, {"zero", 1}}));
  EXPECT_EQ(audit_ten([](ActivityLog& trace) { trace.activities[4].end = 1ns; }),
            (Counts{{"valid", 9}, {"reversed", 1}}));
  EXPECT_EQ(audit_ten([](ActivityLog& trace) { trace.activities.push_back(trace.activities[4]); }),
            (Counts{{"valid", 10}, {"doubled", 1}}));
  EXPECT_EQ(audit_ten([](ActivityLog& trace) { trace.activities[4].kind = Kind::call; }),
            (Counts{{"valid", 9}, {"missing", 1}}));
  EXPECT_EQ(audit_ten([](ActivityLog& trace) { trace.dropped = 3; }),
            (Counts{{"valid", 10}, {"dropped", 3}}));
  EXPECT_EQ(audit_ten([](ActivityLog& trace) { trace.activities[4].correlation = 7; }),
            (Counts{{"valid", 9}, {"missing", 1}, {"misattributed", 1}}));
}

TEST(Audit, ARecordFromAnotherTimeIsNotValid) {
  EXPECT_EQ(audit_ten([](ActivityLog& trace) {
              trace.activities[4].start = trace.activities[4].end = 1h;
            }),
            (Counts{{"valid", 9}, {"misattributed", 1}}));
}

TEST(Audit, SeesTwoRecordsThatSwappedIds) {
  EXPECT_EQ(audit_ten([](ActivityLog& trace) {
              std::swap(trace.activities[4].correlation, trace.activities[6].correlation);
            }),
            (Counts{{"valid", 8}, {"misattributed", 2}}));
}

TEST(Audit, ACoarseTimersInstantKernelIsValid) {
  EXPECT_EQ(
      audit_ten([](ActivityLog& trace) { trace.activities[4].end = trace.activities[4].start; }),
      (Counts{{"valid", 10}}));
}

TEST(Audit, CountsEveryOffenderAndDescribesTheFirstHundred) {
  Measurement result;
  count_records({}, {.launches = 250, .signature = blocks_of}, audited, result);
  EXPECT_EQ(result.counts.at("missing"), 250);
  EXPECT_EQ(result.offenders.size(), 100U);
}

TEST(Audit, ADoubledRecordDoesNotMakeUpForALostOneInALoop) {
  ActivityLog trace{{{.kind = Kind::tag, .correlation = 5}}};
  for (const auto start : {10us, 20us, 20us}) {
    trace.activities.push_back({Kind::kernel, 0, start, start + 2us, 1});
  }
  Measurement result;
  count_untagged_records(trace, 1, 3, audited, result);
  EXPECT_EQ(nonzero(result), (Counts{{"valid", 2}, {"doubled", 1}, {"untagged", 3}}));
}

/// One pass: the four markers, then the launches at 20, 40, 60 and 80 µs.
Counts audit_pass(const std::function<void(ActivityLog&)>& damage) {
  ActivityLog trace{{{Kind::range_start, 0, 10us, 10us, 1, "outer 0"},
                     {Kind::range_start, 0, 30us, 30us, 2, "inner 0"},
                     {Kind::range_end, 0, 50us, 50us, 2},
                     {Kind::range_end, 0, 70us, 70us, 1}}};
  for (std::uint32_t blocks = 1; blocks <= RangePass::launches; ++blocks) {
    trace.activities.push_back({Kind::call, blocks, 20us * blocks, 20us * blocks + 5us});
    trace.activities.push_back({Kind::kernel, blocks, 1ms, 2ms, blocks});
    trace.activities.push_back({.kind = Kind::tag, .correlation = blocks});
  }
  damage(trace);
  Measurement result;
  count_flawed_ranges(trace, 1, result);
  return {{"broken", result.counts.at("broken_ranges")},
          {"misplaced", result.counts.at("misplaced_launches")}};
}

TEST(Ranges, KernelsBelongToTheRangeOfTheirLaunchCall) {
  EXPECT_EQ(audit_pass([](ActivityLog&) {}), (Counts{{"broken", 0}, {"misplaced", 0}}));
  EXPECT_EQ(audit_pass([](ActivityLog& trace) { trace.activities[2].end = 42us; }),
            (Counts{{"broken", 0}, {"misplaced", 1}}));
  EXPECT_EQ(audit_pass([](ActivityLog& trace) { trace.activities[2].end = 75us; }),
            (Counts{{"broken", 1}, {"misplaced", 1}}));
  EXPECT_EQ(audit_pass([](ActivityLog& trace) { trace.activities[3].value = 9; }),
            (Counts{{"broken", 1}, {"misplaced", 3}}));
}

TEST(Attaching, ARefusalIsNamedByItsCause) {
  const auto refuses = [](CUptiResult result, const char* cause) {
    EXPECT_THAT([&] { check(result, "subscribe()"); },
                testing::ThrowsMessage<Unsupported>(testing::HasSubstr(cause)));
  };
  refuses(CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED, "another profiler");
  refuses(CUPTI_ERROR_INSUFFICIENT_PRIVILEGES, "may not profile");
  refuses(CUPTI_ERROR_NOT_INITIALIZED, "with this driver");
  refuses(CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED, "confidential computing");
}

}  // namespace
}  // namespace gputime::cupti
