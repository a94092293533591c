#include <fmt/format.h>
#include <fmt/ranges.h>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

/// The periods, in order, in which some stream was being captured into a graph. A launch in such a
/// period runs no kernel.
std::vector<TimeInterval> captures(const Profile& profile) {
  std::vector<std::pair<TraceTime, bool>> edges;
  for (const Call& call : profile.process->calls) {
    const CallRole role = profile.role(call);
    if (role == CallRole::end_capture || (role == CallRole::begin_capture && !call.failed)) {
      edges.emplace_back(call.time.start, role == CallRole::begin_capture);
    }
  }
  std::ranges::sort(edges);
  std::vector<TimeInterval> periods;
  std::size_t open = 0;
  for (const auto& [moment, begins] : edges) {
    if (begins && open++ == 0) {
      periods.push_back({moment, forever});
    } else if (!begins && open == 0) {
      // This capture began while the recording was paused.
      periods.push_back({periods.empty() ? -forever : periods.back().end, moment});
    } else if (!begins && --open == 0) {
      periods.back().end = moment;
    }
  }
  return periods;
}

std::uint64_t launches_without_record(const Profile& profile) {
  const std::vector<TimeInterval> capturing = captures(profile);
  return std::ranges::count_if(profile.process->calls, [&](const Call& call) {
    if (profile.role(call) != CallRole::kernel_launch || call.failed || call.has_invalid_work ||
        !profile.process->work_of(call).empty()) {
      return false;
    }
    const auto capture =
        std::ranges::lower_bound(capturing, call.time.start, {}, &TimeInterval::end);
    return capture == capturing.end() || call.time.start < capture->start;
  });
}

void add_losses(const Profile& profile, std::vector<Finding>& found) {
  const Process& process = *profile.process;
  std::vector<std::string> losses;
  for (const auto& [count, what] :
       {std::pair{process.dropped, "Records that CUPTI dropped"},
        {process.invalid, "Records with impossible times"},
        {launches_without_record(profile), "Launches that succeeded and have no kernel record"}}) {
    if (count > 0) {
      losses.push_back(fmt::format("{}: {}.", what, count));
    }
  }
  if (losses.empty()) {
    return;
  }
  found.push_back(
      {.id = "records_lost",
       .headline = "Records are lost or invalid, so the tables show too little.",
       .evidence = fmt::format("{}", fmt::join(losses, " ")),
       .remedy = fmt::format(
           "Synchronize before the program ends: work that has not finished has "
           "no times. {}`gputime run tracing` tests whether tracing works with this driver.",
           process.serial ? "Trace graphs without --serial. " : "")});
}

void add_range_problems(const Process& process, std::vector<Finding>& found) {
  if (const auto unmatched = std::ranges::count(process.work, GpuWork::no_call, &GpuWork::call);
      unmatched > 0 && !process.ranges.empty()) {
    found.push_back(
        {.id = "unattributed",
         .headline = "Some GPU work is in the overall table, but in no range.",
         .evidence = fmt::format("GPU activities that match no API call: {}.", unmatched),
         .remedy = "None. CUPTI cannot match a kernel with a call if it runs in a graph's loop "
                   "node or was launched from the device."});
  }
  if (process.unclosed > 0) {
    found.push_back({.id = "unclosed_range",
                     .headline = "Some ranges never closed, and are shown to the end of the trace.",
                     .evidence = fmt::format("Ranges without an end: {}.", process.unclosed),
                     .remedy = "Match each nvtxRangePush with an nvtxRangePop."});
  }
}

std::vector<Finding> missing_from(const Profile& profile) {
  const Process& process = *profile.process;
  std::vector<Finding> found;
  if (!process.complete) {
    found.push_back(
        {.id = "partial",
         .headline = "The trace is partial: only what was flushed is shown.",
         .evidence =
             "The process did not write its last records. It crashed, was killed, called _exit or "
             "exec, was still running when the traced program ended, or found the disk full.",
         .remedy =
             "Let the process return from main or call exit. Records are flushed four times a "
             "second, except those that share a buffer with a kernel that is still running."});
  }
  for (const std::string& problem : process.problems) {
    found.push_back({.id = "not_traced",
                     .headline = "Tracing failed, in whole or in part.",
                     .evidence = problem,
                     .remedy = "`gputime doctor` says what is missing on this machine."});
  }
  if (process.windows.empty() && process.complete && process.problems.empty()) {
    found.push_back(
        {.id = "never_started",
         .headline = "Nothing was recorded.",
         .evidence = "The process never called cudaProfilerStart.",
         .remedy = "Call cudaProfilerStart in the program, or trace without --from-start off."});
  }
  add_losses(profile, found);
  add_range_problems(process, found);
  for (Finding& finding : found) {
    finding.process = &process;
  }
  return found;
}

}  // namespace

std::vector<Finding> find_missing(const Trace& trace, std::span<const Profile> profiles) {
  std::vector<Finding> found;
  if (trace.ending.empty()) {
    found.push_back({.id = "partial",
                     .headline = "The trace is partial: its file is cut short.",
                     .evidence = "The last line is missing.",
                     .remedy = "Copy the file again, or trace the program again."});
  }
  for (const Profile& profile : profiles) {
    std::ranges::move(missing_from(profile), std::back_inserter(found));
  }
  return found;
}

}  // namespace gputime::trace
