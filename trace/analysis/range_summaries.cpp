#include "trace/analysis/range_summaries.hpp"

#include <functional>
#include <ranges>
#include <tuple>

#include "trace/analysis/helper_threads.hpp"
#include "trace/analysis/profile.hpp"

namespace gputime::trace {
namespace {

constexpr std::size_t most_labels = 100;

/// The ranges of one label, merged where they overlap on a thread.
struct LabelRanges {
  std::span<const Range> ranges;
  std::uint64_t count = 0;
  TraceTime host{};
  TraceTime gpu{};
};

/// Sorts and merges `ranges` in place. The result points into that vector.
std::vector<LabelRanges> group_by_label(std::vector<Range>& ranges) {
  std::ranges::sort(ranges, {}, [](const Range& range) {
    return std::tuple{range.label, range.thread, range.time.start};
  });
  std::vector<LabelRanges> labels;
  std::size_t kept = 0;
  for (const Range& range : ranges) {
    if (kept == 0 || ranges[kept - 1].label != range.label) {
      labels.push_back({.ranges = std::span{ranges}.subspan(kept, 0)});
    }
    LabelRanges& label = labels.back();
    ++label.count;
    if (!label.ranges.empty() && label.ranges.back().thread == range.thread &&
        range.time.start < label.ranges.back().time.end) {
      ranges[kept - 1].time.end = std::max(label.ranges.back().time.end, range.time.end);
    } else {
      ranges[kept++] = range;
      label.ranges = {label.ranges.data(), label.ranges.size() + 1};
    }
  }
  return labels;
}

class RangeSummariser {
 public:
  explicit RangeSummariser(const Profile& profile)
      : profile_(&profile),
        process_(profile.process),
        threads_(process_->threads()),
        helpers_(helper_calls_of(*process_, profile.open_ranges)) {}

  /// Sets each label's host time and GPU time. Prefix sums keep this fast for deeply nested ranges.
  void add_durations(std::vector<LabelRanges>& labels) const {
    std::vector<TraceTime> before_call{TraceTime{}};
    before_call.reserve(process_->calls.size() + 1);
    for (const Call& call : process_->calls) {
      before_call.push_back(before_call.back() + gpu_time_of(call));
    }
    for (LabelRanges& label : labels) {
      for (const Range& range : label.ranges) {
        label.host += range.time.length();
        for (const std::uint32_t thread : threads_of(range)) {
          const auto calls = process_->calls_within(thread, range.time);
          const auto first = static_cast<std::size_t>(calls.data() - process_->calls.data());
          label.gpu += before_call[first + calls.size()] - before_call[first];
        }
        label.gpu +=
            total_of(helpers_of(range), [&](const Call* call) { return gpu_time_of(*call); });
      }
    }
  }

  [[nodiscard]] RangeSummary summarise(const LabelRanges& label) const {
    const Range& first = label.ranges.front();
    PartialSummary all{
        .summary = {.name = first.label,
                    .count = label.count,
                    .is_operator = first.is_operator,
                    .host = label.host},
        .taken = std::vector<bool>(process_->calls.size()),
        .spans = std::vector<TimeInterval>(label.ranges.size(), {forever, -forever})};
    for (std::size_t index = 0; index < label.ranges.size(); ++index) {
      const Range& range = label.ranges[index];
      for (const std::uint32_t thread : threads_of(range)) {
        for (const Call& call : process_->calls_within(thread, range.time)) {
          take(call, range, all.spans[index], all);
        }
      }
    }
    // Helpers come last, so that a call counts as inferred only if no range of the label holds it.
    for (std::size_t index = 0; index < label.ranges.size(); ++index) {
      const Range& range = label.ranges[index];
      for (const Call* call : helpers_of(range)) {
        all.summary.helper_thread_work += take(*call, range, all.spans[index], all);
      }
    }
    all.summary.tables = tables_of(*process_, all.calls);
    all.summary.gpu_busy = covered(std::move(all.busy));
    all.summary.gpu_span = covered(std::move(all.spans));
    return all.summary;
  }

 private:
  struct PartialSummary {
    RangeSummary summary;
    /// One for each of the process's calls.
    std::vector<bool> taken;
    /// One for each range.
    std::vector<TimeInterval> spans;
    std::vector<TimeInterval> busy;
    std::vector<const Call*> calls;
  };

  [[nodiscard]] std::span<const std::uint32_t> threads_of(const Range& range) const {
    return range.thread == Range::whole_process ? std::span{threads_} : std::span{&range.thread, 1};
  }

  [[nodiscard]] std::span<const Call* const> helpers_of(const Range& range) const {
    const auto found = helpers_.find(range.thread);
    const auto first_from = [&](TraceTime moment) {
      return std::ranges::lower_bound(found->second, moment, {},
                                      [](const Call* call) { return call->time.start; });
    };
    return found == helpers_.end()
               ? std::span<const Call* const>{}
               : std::span{first_from(range.time.start), first_from(range.time.end)};
  }

  [[nodiscard]] TraceTime gpu_time_of(const Call& call) const {
    return total_of(process_->work_of(call),
                    [](const GpuWork& work) { return work.time.length(); });
  }

  /// Adds the call, unless the label has it already. Returns the GPU time that this added.
  TraceTime take(const Call& call, const Range& range, TimeInterval& span,
                 PartialSummary& all) const {
    if (all.taken[process_->index_of(call)]) {
      return {};
    }
    all.taken[process_->index_of(call)] = true;
    all.calls.push_back(&call);
    all.summary.captured_launches += profile_->was_captured(call) ? 1 : 0;

    for (const GpuWork& work : process_->work_of(call)) {
      all.summary.late_work += work.time.overlap({range.time.end, forever});
      all.busy.push_back(work.time);
      span = span.with(work.time);
    }
    return gpu_time_of(call);
  }

  const Profile* profile_;
  const Process* process_;
  std::vector<std::uint32_t> threads_;
  HelperCalls helpers_;
};

}  // namespace

RangeSummaries summarise_ranges(const Profile& profile) {
  if (profile.process->ranges.empty()) {
    return {};
  }
  std::vector<Range> ranges = profile.process->ranges;
  std::vector<LabelRanges> labels = group_by_label(ranges);
  const RangeSummariser summariser(profile);
  summariser.add_durations(labels);
  std::ranges::stable_sort(labels, std::greater{}, [](const LabelRanges& label) {
    return std::max(label.host, label.gpu);
  });
  RangeSummaries summaries;
  for (const LabelRanges& label : std::views::take(labels, most_labels)) {
    summaries.longest.push_back(summariser.summarise(label));
  }
  summaries.left_out = labels.size() - summaries.longest.size();
  return summaries;
}

}  // namespace gputime::trace
