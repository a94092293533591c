#include "trace/analysis/profile.hpp"

namespace gputime::trace {
namespace {

constexpr std::size_t most_labels = 100;

/// Handing work to another thread and waiting for it takes at least this long. A thread whose calls
/// are closer together is launching work of its own.
constexpr TraceTime shortest_handover = 100us;
/// Each call is tried against this many threads at most, which keeps the analysis linear.
constexpr std::size_t most_owners = 16;

constexpr auto start_of_call = [](const Call* call) { return call->time.start; };

/// Whether the range's thread made no call for a while around the task. `task` is the helper's
/// call, or the outermost range that the helper has around it. A thread with a longer range is
/// working for itself.
bool waits_for(const Process& process, const Range& range, const TimeInterval& task) {
  const auto earlier = process.calls_within(range.thread, {-forever, task.start});
  const auto later = process.calls_within(range.thread, {task.start, forever});
  const TimeInterval silence{earlier.empty() ? -forever : earlier.back().time.end,
                             later.empty() ? forever : later.front().time.start};
  return silence.start <= task.start && silence.length() >= shortest_handover &&
         task.end <= std::min(silence.end, range.time.end);
}

/// Which calls a thread made on behalf of another, as PyTorch's autograd threads do for the thread
/// that calls `backward`. CUPTI does not record this. A call is taken to be made for a thread that
/// sat in a range without making any CUDA call of its own. The key is that thread. Its helpers'
/// calls are sorted by their start.
using HelperCalls = std::map<std::uint32_t, std::vector<const Call*>>;

HelperCalls helper_calls_of(const Process& process, const OpenRanges& open) {
  HelperCalls helpers;
  std::map<std::uint32_t, std::set<NameId>> labels_of_thread;
  for (const Range& range : process.ranges) {
    labels_of_thread[range.thread].insert(range.label);
  }
  labels_of_thread.erase(Range::whole_process);
  // The main thread is the likeliest owner, and is never a helper.
  auto owners = mapped(labels_of_thread, [](const auto& each) { return each.first; });
  std::ranges::stable_partition(owners, [&](std::uint32_t each) { return each == process.pid; });
  owners.resize(std::min(owners.size(), most_owners));
  for (const Call& call : process.calls) {
    if (call.thread == process.pid) {
      continue;
    }
    const Range* const own = open.at(call.thread, call.time.start).outermost;
    const TimeInterval& task = own == nullptr ? call.time : own->time;
    const auto owner = std::ranges::find_if(owners, [&](std::uint32_t each) {
      const Range* const range = open.at(each, task.start).outermost;
      // A thread that opens the same range runs the same code, and is a peer and no helper.
      return range != nullptr && !labels_of_thread[call.thread].contains(range->label) &&
             waits_for(process, *range, task);
    });
    if (owner != owners.end()) {
      helpers[*owner].push_back(&call);
    }
  }
  for (auto& [owner, calls] : helpers) {
    order(calls, start_of_call);
  }
  return helpers;
}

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
      before_call.push_back(before_call.back() + process_->gpu_time_of(call));
    }
    for (LabelRanges& label : labels) {
      for (const Range& range : label.ranges) {
        label.host += range.time.length();
        for (const std::uint32_t thread : threads_of(range)) {
          const auto calls = process_->calls_within(thread, range.time);
          const auto first = static_cast<std::size_t>(calls.data() - process_->calls.data());
          label.gpu += before_call[first + calls.size()] - before_call[first];
        }
        label.gpu += total_of(helpers_of(range),
                              [&](const Call* call) { return process_->gpu_time_of(*call); });
      }
    }
  }

  [[nodiscard]] RangeSummary summarise(const LabelRanges& label) const {
    const Range& first = label.ranges.front();
    RangeSummary summary{first.label, label.count, first.is_operator, label.host};
    std::vector<bool> taken(process_->calls.size());
    std::vector<const Call*> calls;
    std::vector<TimeInterval> busy;
    std::vector<TimeInterval> spans(label.ranges.size(), {forever, -forever});
    // Adds the call, unless the label has it already. Returns the GPU time that this added.
    const auto take = [&](const Call& call, const Range& range) {
      if (taken[process_->index_of(call)]) {
        return TraceTime{};
      }
      taken[process_->index_of(call)] = true;
      calls.push_back(&call);
      summary.captured_launches += profile_->was_captured(call) ? 1 : 0;
      for (const GpuWork& work : process_->work_of(call)) {
        summary.late_work += work.time.overlap({range.time.end, forever});
        busy.push_back(work.time);
        spans[&range - &first] = spans[&range - &first].with(work.time);
      }
      return process_->gpu_time_of(call);
    };
    for (const Range& range : label.ranges) {
      for (const std::uint32_t thread : threads_of(range)) {
        for (const Call& call : process_->calls_within(thread, range.time)) {
          take(call, range);
        }
      }
    }
    // Helpers come last, so that a call counts as inferred only if no range of the label holds it.
    for (const Range& range : label.ranges) {
      summary.helper_thread_work +=
          total_of(helpers_of(range), [&](const Call* call) { return take(*call, range); });
    }
    summary.tables = tables_of(*process_, calls);
    summary.gpu_busy = covered(std::move(busy));
    summary.gpu_span = covered(std::move(spans));
    return summary;
  }

 private:
  [[nodiscard]] std::span<const std::uint32_t> threads_of(const Range& range) const {
    return range.thread == Range::whole_process ? std::span{threads_} : std::span{&range.thread, 1};
  }

  [[nodiscard]] std::span<const Call* const> helpers_of(const Range& range) const {
    const auto found = helpers_.find(range.thread);
    const auto calls = found == helpers_.end() ? std::span<const Call* const>{} : found->second;
    return {std::ranges::lower_bound(calls, range.time.start, {}, start_of_call),
            std::ranges::lower_bound(calls, range.time.end, {}, start_of_call)};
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
  const auto summarise = [&](const LabelRanges& label) { return summariser.summarise(label); };
  const std::size_t kept = std::min(labels.size(), most_labels);
  return {mapped(std::span{labels}.first(kept), summarise), labels.size() - kept};
}

}  // namespace gputime::trace
