#include <fmt/format.h>

#include <map>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

/// The ranges whose labels differ only in their numbers, such as "step 1" and "step 2".
struct RangeFamily {
  std::string label;
  std::uint64_t count = 0;
  TraceTime host{};
  TraceTime gpu{};
  TraceTime late{};
};

std::string with_numbers_as_n(std::string_view label) {
  std::string pattern;
  bool in_number = false;
  for (const char letter : label) {
    const bool is_digit = letter >= '0' && letter <= '9';
    if (!is_digit || !in_number) {
      pattern += is_digit ? 'N' : letter;
    }
    in_number = is_digit;
  }
  return pattern;
}

/// A range still gives about the right time if only its last few launches are queued when it ends,
/// or if a full launch queue makes it as long as its GPU work anyway.
bool misleads(const RangeFamily& family) {
  return family.late > family.gpu / 2 &&
         std::chrono::abs(family.host - family.gpu) > family.gpu / 5;
}

}  // namespace

std::vector<Finding> find_early_ranges(const Profile& profile) {
  // Nested ranges would all repeat the same finding.
  constexpr std::size_t most_findings = 3;

  std::map<std::string, RangeFamily> families;
  for (const RangeSummary& range : profile.ranges.longest) {
    const std::string pattern = with_numbers_as_n(profile.name(range));
    RangeFamily& family = families[pattern];
    family = {family.count == 0 ? profile.name(range) : pattern, family.count + range.count,
              family.host + range.host, family.gpu + range.tables.work.total,
              family.late + range.late_work};
  }
  std::vector<Finding> found;
  for (const auto& [pattern, family] : families) {
    if (significant(family.late, profile.working_span) && misleads(family)) {
      found.push_back(
          {.id = "range_ends_early",
           .warning = true,
           .explained = family.late,
           .headline = fmt::format(
               "The range \"{}\" ends before its GPU work does, so it does not measure that work.",
               family.label),
           .evidence = fmt::format(
               "The range was opened {} and lasted {} on the host. The GPU work launched in it ran "
               "for {}, and {} of that time was after the range had ended.",
               times(family.count), format_time(family.host), format_time(family.gpu),
               percent(family.late, family.gpu)),
           .remedy = "Use the times of the GPU activities in the range's table, or synchronize "
                     "before the "
                     "range ends."});
    }
  }
  std::ranges::stable_sort(found, std::greater{}, &Finding::explained);
  found.resize(std::min(found.size(), most_findings));
  return found;
}

}  // namespace gputime::trace
