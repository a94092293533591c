#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

std::uint64_t launches_without_record(const Profile& profile) {
  return std::ranges::count_if(profile.process->calls, [&](const Call& call) {
    return profile.role(call) == CallRole::kernel_launch && call.result == 0 &&
           !call.has_invalid_work && profile.process->work_of(call).empty() &&
           !profile.was_captured(call);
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
           "Synchronize before the recording ends: work that has not finished has no times. "
           "{}`gputime run tracing` tests whether tracing works with this driver.",
           process.serial ? "Trace graphs without --serial. " : "")});
}

/// Whether the work was launched before the recording began, for the ids of calls only grow.
auto predates_calls(const Process& process) {
  const auto first = std::ranges::min_element(process.calls, {}, &Call::correlation);
  return [id = first == process.calls.end() ? 0 : first->correlation](const GpuWork& work) {
    return work.correlation != 0 && work.correlation < id;
  };
}

Finding limits_of_profile(const Profile& profile) {
  const Process& process = *profile.process;
  const auto early = std::ranges::count_if(process.work, predates_calls(process));
  std::vector<std::string> options;
  for (const auto& [has, option] :
       {std::pair{!process.ranges.empty(), "ProfilerActivity.CPU for operators"},
        {std::ranges::any_of(process.ranges,
                             [](const Range& each) { return each.shaped != each.label; }),
         "record_shapes=True for shapes"},
        {!process.frames.empty(), "with_stack=True for Python functions"}}) {
    options.resize(options.size() + (has ? 0 : 1), option);
  }
  return {.id = "pytorch_profile",
          .headline = "This is a profile from PyTorch, which lacks some of what a trace has.",
          .evidence = fmt::format(
              "It has no results of calls, no contexts, no pools and few calls of the driver, so "
              "failures go unseen, and the time in other calls of the driver counts as outside "
              "CUDA. Its profiler slows the host{}, by an amount that the file does not show.{}",
              process.frames.empty() ? "" : ", most of all with with_stack=True",
              early == 0 ? ""
                         : fmt::format(" GPU activities that were launched before it began, and so "
                                       "belong to no operator: {}.",
                                       early)),
          .remedy = fmt::format(
              "{}`gputime trace -- PROGRAM` records the rest.",
              options.empty() ? "" : fmt::format("Record with {}. ", fmt::join(options, ", "))),
          .process = &process};
}

/// Whether the process recorded nothing because it had nothing to record: it never started CUDA, or
/// it never called cudaProfilerStart while another process did.
bool is_bystander(const Trace& trace, const Process& process) {
  const auto has_windows = [](const Process& each) { return !each.windows.empty(); };
  return process.problems.empty() && !process.has_records() && process.origin_ns != 0 &&
         ((!process.started_cuda && std::ranges::any_of(trace.processes, &Process::has_records)) ||
          (!has_windows(process) && std::ranges::any_of(trace.processes, has_windows)));
}

Finding survivors_of(const Trace& trace) {
  constexpr std::size_t most_names = 10;
  const auto named = std::views::take(trace.survivors, most_names);
  return {
      .id = "outlived",
      .headline = "Some processes outlived the program, and what they do later is not traced.",
      .evidence = fmt::format("Still running when the program ended: {}{}.", fmt::join(named, ", "),
                              named.size() < trace.survivors.size() ? ", and more" : ""),
      .remedy = "If they use CUDA, let the program wait for them, as `wait` does in a shell."};
}

std::vector<Finding> missing_from(const Profile& profile, bool is_cut) {
  const Process& process = *profile.process;
  std::vector<Finding> found;
  if (!process.complete && !is_cut) {
    found.push_back(
        {.id = "partial",
         .headline = "The trace is partial: only what was flushed is shown.",
         .evidence =
             "The process did not write its last records. It crashed, was killed, called "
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
  const auto is_early = predates_calls(process);
  const auto unmatched = std::ranges::count_if(process.work, [&](const GpuWork& work) {
    return work.call == GpuWork::no_call && !(process.from_pytorch && is_early(work));
  });
  if (unmatched > 0 && (!process.ranges.empty() || process.from_pytorch)) {
    found.push_back(
        {.id = "unattributed",
         .headline = "Some GPU work is in the overall table, but in no range.",
         .evidence = fmt::format("GPU activities that match no API call: {}. Idle time before them "
                                 "counts as queued, although their launch may have been late.",
                                 unmatched),
         .remedy = process.from_pytorch
                       ? "`gputime trace -- PROGRAM` records every launch."
                       : "None. CUPTI cannot match a kernel with a call if it runs in a graph's "
                         "loop node or was launched from the device."});
  }
  if (process.unclosed > 0) {
    found.push_back({.id = "unclosed_range",
                     .headline = "Some ranges never closed, and are shown to the end of the trace.",
                     .evidence = fmt::format("Ranges without an end: {}.", process.unclosed),
                     .remedy = "Match each nvtxRangePush with an nvtxRangePop."});
  }
  for (Finding& finding : found) {
    finding.process = &process;
  }
  return found;
}

}  // namespace

TraceFindings find_missing(const Trace& trace, std::span<const Profile> profiles) {
  TraceFindings found;
  if (trace.cut_short) {
    found.missing.push_back({.id = "partial",
                             .headline = "The trace is partial: its file is cut short.",
                             .evidence = "The last line is missing.",
                             .remedy = "Copy the file again, or trace the program again."});
  }
  if (!trace.survivors.empty()) {
    // Beside a program that did its own GPU work, they are most often loggers and build servers.
    const bool has_records = std::ranges::any_of(trace.processes, &Process::has_records);
    (has_records ? found.notes : found.missing).push_back(survivors_of(trace));
  }
  for (const Profile& profile : profiles) {
    if (profile.process->from_pytorch) {
      found.notes.push_back(limits_of_profile(profile));
    }
    if (!is_bystander(trace, *profile.process)) {
      // The cut explains why the file's last process does not end.
      const bool is_cut = trace.cut_short && &profile == &profiles.back();
      append(found.missing, missing_from(profile, is_cut));
    } else if (profile.process->started_cuda) {
      found.notes.push_back({.id = "never_started",
                             .headline = "A helper process used CUDA, and was not recorded.",
                             .evidence = "The process never called cudaProfilerStart.",
                             .remedy = "If its work matters, call cudaProfilerStart in it too.",
                             .process = profile.process});
    }
  }
  return found;
}

}  // namespace gputime::trace
