#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

/// CUPTI made a launch slower by up to this much on an H100 and an H200. It is only a margin: if
/// the gaps are no longer than this, the untraced program may have none.
constexpr TraceTime tracing_margin = std::chrono::microseconds{3};

/// The mean time of the process's kernels, as a sentence.
std::string kernel_size(const Profile& profile) {
  const TraceTime total = total_of(profile.tables.work.rows, [](const SummaryRow& row) {
    return row.longest->is_kernel ? row.total : TraceTime{};
  });
  return profile.kernels == 0
             ? ""
             : fmt::format(" A kernel ran for {} on average.",
                           format_time(total / static_cast<double>(profile.kernels)));
}

}  // namespace

void explain_slow_launching(const Profile& profile, Finding& finding) {
  const std::vector<Site> functions = by_function(profile, AccountPart::launching);
  const std::uint64_t late = total_of(functions, &Site::count);
  // One late launch is no rate of launching.
  if (late == 0 || (late == 1 && !finding.warning)) {
    return;
  }
  const TraceTime mean_gap = finding.explained / static_cast<double>(late);
  const bool beyond_tracing = mean_gap > 2 * tracing_margin ||
                              significant(finding.explained - late * tracing_margin, profile);
  TraceTime in_calls{};
  TraceTime blocking{};
  profile.each_idle(AccountPart::launching, [&](const Call* call, const TimeInterval& time) {
    if (call != nullptr && !profile.process->work_of(*call).empty()) {
      const TimeInterval& run = profile.process->work_of(*call).back().time;
      in_calls += time.overlap(call->time);
      blocking += call->time.start < run.start && run.end < call->time.end &&
                          profile.role(*call) == CallRole::kernel_launch
                      ? time.length()
                      : TraceTime{};
    }
  });
  finding.warning = (finding.warning || late >= many_gaps) && beyond_tracing;
  finding.evidence = fmt::format(
      "{} came after the GPU had run out of work, by {} on average. {} of that time passed before "
      "the launching call began.{} {}",
      late == 1 ? "One launch" : fmt::format("{} launches", late), format_time(mean_gap),
      percent(finding.explained - in_calls, finding.explained), kernel_size(profile),
      beyond_tracing ? "These gaps include what the profiler adds to each launch."
                     : "Tracing alone can cause gaps this short.");
  const CallRole role = profile.roles[functions.front().name.value_or(0)];
  if (blocking > 0.9 * finding.explained) {
    finding.evidence += " Nearly all of those launches returned only after their kernel had ended.";
    finding.remedy =
        "Launches block like this under CUDA_LAUNCH_BLOCKING=1. If that is set, unset it.";
  } else if (role == CallRole::kernel_launch) {
    finding.remedy = "Fuse the kernels, give each more work, or launch them as a CUDA graph.";
  } else {
    finding.remedy = fmt::format("Give each call of {} more work.",
                                 profile.names[functions.front().name.value_or(0)]);
  }
  if (mean_gap > noticeable && in_calls < finding.explained / 2) {
    finding.remedy = fmt::format("Shorten the host's own work between launches. {}",
                                 how_to_see_host_work(profile));
  }
}

void explain_round_trips(const Profile& profile, Finding& finding) {
  // Whether the call, or the last one before it that launched anything, made such a copy.
  const auto mostly_after = [&](bool (*is_wanted)(std::string_view)) {
    return time_where(profile, AccountPart::syncing, [&](const Call& call) {
             const std::size_t launched = call.first_work + profile.process->work_of(call).size();
             return launched > 0 && is_wanted(profile.name(profile.process->work[launched - 1]));
           }) > finding.explained / 2;
  };
  std::string_view awaited = "the GPU";
  finding.remedy =
      "Synchronize only where the host needs a result. Work in one stream runs in order anyway.";
  if (mostly_after(copies_to_host)) {
    awaited = "a result to be copied back";
    finding.remedy = "Keep results on the GPU, and read them back once after many steps.";
  } else if (mostly_after(copies_from_host)) {
    awaited = "an upload";
    finding.remedy = "Upload once, outside the loop, or from pinned memory without waiting for it.";
  }
  finding.warning = finding.warning ||
                    total_of(by_function(profile, AccountPart::syncing), &Site::count) >= many_gaps;
  finding.evidence =
      fmt::format("The host waited for {}, and only then launched more work. {}{}", awaited,
                  losses_by_function(profile, AccountPart::syncing), kernel_size(profile));
}

}  // namespace gputime::trace
