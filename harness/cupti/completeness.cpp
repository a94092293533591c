#include "harness/cupti/completeness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

namespace gputime::cupti {
namespace {

using experiment::RecordCounts;
using Kind = Activity::Kind;

std::string describe(const Activity& record, std::string_view what) {
  return fmt::format("{}: correlation id {}, size {}, start {} ns, end {} ns", what,
                     record.correlation, record.value, record.start.count(), record.end.count());
}

/// The flaw of `records[position]`, or null if it is valid. All of `records` are of one launch.
const Count* flaw_of(const RecordCounts& counts, const ActivityLog& trace,
                     std::span<const Activity> records, std::size_t position,
                     std::uint64_t signature, std::size_t records_each) {
  const Activity& record = records[position];
  const bool stamped = record.is_timed();
  const bool repeats = std::ranges::any_of(records.first(position), [&](const Activity& earlier) {
    return stamped && earlier.start == record.start && earlier.end == record.end;
  });
  if (record.value != signature) {
    return &counts.misattributed;
  }
  if (position >= records_each || (repeats && record.end > record.start)) {
    return &counts.doubled;
  }
  if (!stamped) {
    return &counts.zero;
  }
  if (record.end < record.start) {
    return &counts.reversed;
  }
  // Smaller errors are left to the clock checks, which measure the skew and the rate.
  const Nanoseconds slack = std::chrono::milliseconds{1} + (trace.closed - trace.opened) / 1000;
  return record.start < trace.opened - slack || record.end > trace.closed + slack
             ? &counts.misattributed
             : nullptr;
}

/// False if either lacks its times, or ends before it starts.
bool encloses(const Activity& outer, const Activity& inner) {
  return outer.is_timed() && outer.start <= inner.start && inner.start <= inner.end &&
         inner.end <= outer.end;
}

}  // namespace

void count_records(const ActivityLog& trace, const Launched& launched, const RecordCounts& counts,
                   Measurement& result) {
  for (const Count& flaw : counts.flaws()) {
    result.counts.try_emplace(flaw.key, 0);
  }
  result[counts.expected] += static_cast<std::int64_t>(launched.launches * launched.records_each);
  result[counts.dropped] += trace.dropped;
  std::int64_t& valid = result[counts.valid];

  const auto groups = trace.by_tag(launched.kind, launched.launches);
  for (std::size_t launch = 0; launch < launched.launches; ++launch) {
    const std::vector<Activity>& records = groups[launch];
    for (std::size_t position = 0; position < records.size(); ++position) {
      if (const Count* flaw = flaw_of(counts, trace, records, position, launched.signature(launch),
                                      launched.records_each)) {
        result.count_offender(
            *flaw, describe(records[position], fmt::format("launch {}, {}", launch, flaw->key)));
      } else {
        ++valid;
      }
    }
    for (std::size_t position = records.size(); position < launched.records_each; ++position) {
      result.count_offender(counts.missing,
                            fmt::format("launch {}, record {} is missing", launch, position + 1));
    }
  }
  for (const Activity& stray : groups.back()) {
    result.count_offender(counts.misattributed,
                          describe(stray, "a record that belongs to no launch"));
  }
}

void count_untagged_records(ActivityLog trace, std::size_t launches, std::size_t records_each,
                            const RecordCounts& counts, Measurement& result) {
  result[counts.untagged] += std::ssize(trace.by_tag(Kind::kernel, launches).back());
  for (Activity& activity : trace.activities) {
    activity.correlation = 0;
    if (activity.kind == Kind::tag) {
      activity.value = 0;
    }
  }
  count_records(trace, {.launches = 1, .records_each = launches * records_each}, counts, result);
}

void count_flawed_ranges(const ActivityLog& trace, std::size_t passes, Measurement& result) {
  const experiment::NvtxRanges counts;
  result[counts.ranges] = static_cast<std::int64_t>(2 * passes);
  result[counts.launches] = static_cast<std::int64_t>(RangePass::launches * passes);
  result[counts.broken_ranges] = result[counts.misplaced_launches] = 0;
  auto ranges = trace.ranges();
  std::unordered_map<std::uint32_t, Activity> calls;
  for (const Activity& call : trace.activities) {
    if (call.kind == Kind::call) {
      calls.emplace(call.correlation, call);
    }
  }
  const auto kernels = trace.by_tag(Kind::kernel, passes);

  for (std::size_t pass = 0; pass < passes; ++pass) {
    const Activity& outer = ranges[RangePass::outer(pass)];
    const Activity& inner = ranges[RangePass::inner(pass)];
    if (!encloses(outer, inner)) {
      result.count_offender(counts.broken_ranges,
                            fmt::format("pass {}: a range is incomplete, or the inner one leaves "
                                        "the outer one",
                                        pass));
    }
    for (unsigned blocks = 1; blocks <= RangePass::launches; ++blocks) {
      const auto kernel = std::ranges::find(kernels[pass], blocks, &Activity::value);
      const auto call =
          kernel == kernels[pass].end() ? calls.end() : calls.find(kernel->correlation);
      if (call == calls.end() || encloses(outer, call->second) != (blocks <= 3) ||
          encloses(inner, call->second) != (blocks == 2)) {
        result.count_offender(
            counts.misplaced_launches,
            fmt::format("pass {}: launch {} is not in its own ranges", pass, blocks));
      }
    }
  }
}

}  // namespace gputime::cupti
