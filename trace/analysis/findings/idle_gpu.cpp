#include <fmt/format.h>

#include "trace/analysis/findings/finders.hpp"
#include "trace/analysis/order.hpp"

namespace gputime::trace {
namespace {

using namespace std::chrono_literals;

/// About what a launch costs the host.
constexpr TraceTime tiny = 10us;
/// A longer gap is the program doing something else.
constexpr TraceTime longest_gap = 1ms;
constexpr std::uint64_t fewest_gaps = 100;

/// A small copy among them, as of a result that is read back, is part of the pattern.
bool are_tiny(const GpuWork& first, const GpuWork& second) {
  return (first.is_kernel || second.is_kernel) &&
         std::max(first.time.length(), second.time.length()) <= tiny;
}

/// Not work that was queued in time, nor a kernel on a new stream, which `find_churn` explains.
bool came_late(const Profile& profile, const GpuWork& next, TraceTime idle_since) {
  if (next.call == GpuWork::no_call) {
    return false;
  }
  const Call& call = profile.process->calls[next.call];
  const CallRole role = profile.role(call);
  return role == CallRole::kernel_launch
             ? call.time.end > idle_since && !profile.follows(call, CallRole::create_stream)
             : role == CallRole::copy && call.time.start + tiny > idle_since;
}

}  // namespace

std::vector<Finding> find_idle_gpu(const Profile& profile) {
  const auto in_order = work_by(*profile.process, [](const GpuWork* work) {
    return SortKey{.time = work->time.start, .group = work->device};
  });

  std::uint64_t pairs = 0;
  std::vector<TraceTime> gaps;
  std::vector<TraceTime> late_work;
  const GpuWork* last = nullptr;
  for (const GpuWork* next : in_order) {
    const bool same_device = last != nullptr && last->device == next->device;
    if (same_device && are_tiny(*last, *next)) {
      ++pairs;
      const TraceTime gap = next->time.start - last->time.end;
      if (gap > traced_launch_cost && gap <= longest_gap &&
          came_late(profile, *next, last->time.end)) {
        gaps.push_back(gap);
        late_work.push_back(next->time.length());
      }
    }
    last = same_device && last->time.end > next->time.end ? last : next;
  }

  // What tracing adds to a launch is not the program's doing.
  const DurationStatistics idle = statistics_of(gaps);
  const TraceTime own_idle = idle.total - static_cast<double>(idle.count) * traced_launch_cost;
  // Rare gaps are the pauses between a program's steps.
  if (idle.count < std::max(fewest_gaps, pairs / 4) ||
      !significant(own_idle, profile.working_span)) {
    return {};
  }
  return {
      {.id = "idle_gpu",
       .warning = true,
       .explained = own_idle,
       .headline = fmt::format("The GPU idles for {} between tiny kernels.", format_time(own_idle)),
       .evidence = fmt::format(
           "{} activities of {} on average were queued too late to keep it busy. Each came "
           "after a gap of {}, of which tracing causes about {}.",
           idle.count, format_time(statistics_of(late_work).mean()), format_time(idle.mean()),
           format_time(traced_launch_cost)),
       .remedy = "Fuse the kernels, give each more work, or launch them as a CUDA graph. Do "
                 "not synchronize between them."}};
}

}  // namespace gputime::trace
