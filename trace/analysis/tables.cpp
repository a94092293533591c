#include "trace/analysis/tables.hpp"

#include <functional>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "trace/analysis/order.hpp"

namespace gputime::trace {
namespace {

constexpr std::size_t most_labels = 100;

class Tallier {
 public:
  void add(std::span<const Call> calls) {
    for (const Call& call : calls) {
      count(call.name, call.time.length());
    }
  }

  void add(std::span<const Work> all) {
    for (const Work& work : all) {
      Row& row = count(work.name, work.time.length());
      row.shape_varies =
          row.shape_varies || (row.longest != nullptr && row.longest->shape != work.shape);
      row.longest = work.time.length() == row.max ? &work : row.longest;
    }
  }

  [[nodiscard]] Tally finish() const {
    Tally tally;
    for (const auto& [name, row] : rows_) {
      tally.rows.push_back(row);
      tally.total += row.total;
    }
    std::ranges::sort(tally.rows, {},
                      [](const Row& row) { return std::pair{-row.total, row.name}; });
    return tally;
  }

 private:
  Row& count(Name name, Time length) {
    Row& row = rows_[name];
    row.name = name;
    ++row.count;
    row.total += length;
    row.min = std::min(row.min, length);
    row.max = std::max(row.max, length);
    return row;
  }

  std::unordered_map<Name, Row> rows_;
};

/// A label's ranges, joined where they overlap on a thread.
struct Label {
  std::span<const Range> ranges;
  std::uint64_t count = 0;
  Time host{};
  Time gpu{};
};

/// Sorts and joins `ranges`, into which the labels point.
std::vector<Label> group_by_label(std::vector<Range>& ranges) {
  std::ranges::sort(ranges, {}, [](const Range& range) {
    return std::tuple{range.name, range.thread, range.time.start};
  });
  std::vector<Label> labels;
  std::size_t kept = 0;
  for (const Range& range : ranges) {
    if (kept == 0 || ranges[kept - 1].name != range.name) {
      labels.push_back({.ranges = std::span{ranges}.subspan(kept, 0)});
    }
    Label& label = labels.back();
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

/// By running totals, so that deeply nested ranges cost no more than others.
void weigh(const Process& process, std::vector<Label>& labels) {
  std::vector<Time> work_before{Time{}};
  work_before.reserve(process.calls.size() + 1);
  for (const Call& call : process.calls) {
    Time total = work_before.back();
    for (const Work& work : process.work_of(call)) {
      total += work.time.length();
    }
    work_before.push_back(total);
  }
  for (Label& label : labels) {
    for (const Range& range : label.ranges) {
      const auto calls = process.calls_within(range.thread, range.time);
      const auto first = static_cast<std::size_t>(calls.data() - process.calls.data());
      label.host += range.time.length();
      label.gpu += work_before[first + calls.size()] - work_before[first];
    }
  }
}

/// The GPU work that threads without any range launched.
class HelpersWork {
 public:
  explicit HelpersWork(const Process& process) {
    std::unordered_set<std::uint32_t> with_ranges;
    for (const Range& range : process.ranges) {
      with_ranges.insert(range.thread);
    }
    for (const Work& work : process.work) {
      if (work.call != Work::no_call && !with_ranges.contains(process.calls[work.call].thread)) {
        marks_.push_back({process.calls[work.call].time.start, work.time.length()});
      }
    }
    order(marks_, &Mark::launched);
    for (std::size_t index = 1; index < marks_.size(); ++index) {
      marks_[index].total += marks_[index - 1].total;
    }
  }

  [[nodiscard]] Time during(std::span<const Range> ranges) const {
    // Ranges of several threads may overlap, so they are joined on an axis of work done.
    std::vector<Interval> shares;
    for (const Range& range : ranges) {
      shares.push_back({before(range.time.start), before(range.time.end)});
    }
    return covered(std::move(shares));
  }

 private:
  struct Mark {
    Time launched;
    /// Of this work and all before it.
    Time total;
  };

  [[nodiscard]] Time before(Time moment) const {
    const auto next = std::ranges::lower_bound(marks_, moment, {}, &Mark::launched);
    return next == marks_.begin() ? Time{} : std::prev(next)->total;
  }

  std::vector<Mark> marks_;
};

RangeSummary summarise(const Process& process, const Label& label) {
  RangeSummary summary{.name = label.ranges.front().name, .count = label.count, .host = label.host};
  Tallier calls;
  Tallier work;
  for (const Range& range : label.ranges) {
    const auto within = process.calls_within(range.thread, range.time);
    calls.add(within);
    work.add(process.work_of(within));
    for (const Work& each : process.work_of(within)) {
      summary.late_work += each.time.overlap({range.time.end, forever});
    }
  }
  summary.tables = {work.finish(), calls.finish()};
  return summary;
}

}  // namespace

Tables tables_of(const Process& process) {
  Tallier calls;
  Tallier work;
  calls.add(process.calls);
  work.add(process.work);
  return {work.finish(), calls.finish()};
}

RangeSummaries summarise_ranges(const Process& process) {
  if (process.ranges.empty()) {
    return {};
  }
  std::vector<Range> ranges = process.ranges;
  std::vector<Label> labels = group_by_label(ranges);
  weigh(process, labels);
  std::ranges::stable_sort(labels, std::greater{},
                           [](const Label& label) { return std::max(label.host, label.gpu); });
  const HelpersWork helpers(process);
  RangeSummaries summaries;
  for (const Label& label : std::span{labels}.first(std::min(labels.size(), most_labels))) {
    summaries.longest.push_back(summarise(process, label));
    summaries.longest.back().helpers_work = helpers.during(label.ranges);
  }
  summaries.left_out = labels.size() - summaries.longest.size();
  return summaries;
}

}  // namespace gputime::trace
