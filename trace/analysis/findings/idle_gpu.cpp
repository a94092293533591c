#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

/// CUPTI made a launch slower by up to this much on an H100 and an H200. It is only a margin: if
/// the gaps are no longer than this, the untraced program may have none.
constexpr TraceTime tracing_margin = 3us;

void show_kernel_size(const Profile& profile, Finding& finding) {
  const TraceTime time =
      profile.tables.work.total - total_of(profile.tables.copies, &CopyRow::total);
  if (profile.kernels > 0) {
    finding.shows("A kernel ran for {} on average.", time / static_cast<double>(profile.kernels));
  }
}

}  // namespace

void explain_slow_launching(const Profile& profile, Finding& finding) {
  const std::vector<Site> functions = by_function(profile, AccountPart::launching);
  const std::uint64_t late = total_of(functions, &Site::count);
  // One late launch is no rate of launching.
  if (late == 0 || (late == 1 && !finding.warning)) {
    return;
  }
  const TraceTime gap = finding.explained / static_cast<double>(late);
  const bool beyond_tracing =
      gap > 2 * tracing_margin || significant(finding.explained - late * tracing_margin, profile);
  TraceTime between = finding.explained;
  std::vector<TraceTime> in_function(profile.names.size());
  profile.each_idle(finding.part, [&](const Call& call, const TimeInterval& time) {
    between -= time.overlap(call.time);
    for (const Call& other : profile.process->calls_within(call.thread, time)) {
      const bool is_lookup =
          profile.role(other) >= CallRole::other && profile.process->work_of(other).empty();
      in_function[other.name] += is_lookup ? other.time.overlap(time) : 0ns;
    }
  });
  const auto most = std::ranges::max_element(in_function);
  const auto blocks = [&](const Call& call) {
    const auto work = profile.process->work_of(call);
    return profile.role(call) == CallRole::kernel_launch && !work.empty() &&
           call.time.start < work[0].time.start && work[0].time.end < call.time.end;
  };
  finding.warning = (finding.warning || late >= many_gaps) && beyond_tracing;
  finding
      .shows("The GPU ran out of work before {}, for {} on average.",
             late == 1 ? "one launch" : fmt::format("{} launches", late), gap)
      .shows("{} of that passed before the call began.", percent(between, finding.explained))
      .shows("Tracing {}.",
             beyond_tracing ? "adds to these gaps" : "alone can cause gaps this short");
  show_kernel_size(profile, finding);
  const NameId function = functions.front().name;
  if (share_where(profile, finding, blocks) > 0.9) {
    finding.shows("Nearly all of those launches returned only after their kernel had ended.")
        .advises("Launches block like this under CUDA_LAUNCH_BLOCKING=1. Unset it if it is set.");
  } else if (*most > finding.explained / 2) {
    finding.subject = profile.names[most - in_function.begin()];
    finding.shows("Calls of {} took {} of the gaps.", finding.subject, *most)
        .advises(fmt::format("Call {} less often.", finding.subject));
  } else if (gap > noticeable && between > finding.explained / 2) {
    finding.is_host_code = true;
    finding.advises("Shorten the host's own work between launches.").advises(how_to_see(profile));
  } else if (profile.roles[function] == CallRole::kernel_launch) {
    finding.advises("Fuse the kernels, give each more work, or launch them as a CUDA graph.");
  } else {
    finding.advises(fmt::format("Give each call of {} more work.", profile.names[function]));
  }
}

void explain_round_trips(const Profile& profile, Finding& finding) {
  // Whether the call, or the last one before it that launched anything, made such a copy.
  const auto mostly_after = [&](bool (*is_wanted)(std::string_view)) {
    return 0.5 < share_where(profile, finding, [&](const Call& call) {
             return call.end_of_work > 0 &&
                    is_wanted(profile.name(profile.process->work[call.end_of_work - 1]));
           });
  };
  if (mostly_after(copies_to_host)) {
    finding.blames("mostly after read-backs")
        .shows("The host read a result back,")
        .advises("Keep results on the GPU, and read them back once after many steps.");
  } else if (mostly_after(copies_from_host)) {
    finding.blames("mostly after uploads")
        .shows("The host waited for an upload,")
        .advises("Upload once, outside the loop, or from pinned memory without waiting for it.");
  } else {
    finding.shows("The host waited for the GPU,")
        .advises("Synchronize only where the host needs a result. A stream keeps its order.");
  }
  finding.shows("and only then launched more work. {}",
                losses_by_function(profile, AccountPart::syncing));
  show_kernel_size(profile, finding);
  const auto calls = total_of(by_function(profile, AccountPart::syncing), &Site::count);
  finding.warning = finding.warning || calls >= many_gaps;
}

}  // namespace gputime::trace
