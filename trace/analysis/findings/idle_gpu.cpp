#include <fmt/format.h>

#include "trace/analysis/findings/finders.hpp"
#include "trace/analysis/order.hpp"

namespace gputime::trace {
namespace {

using namespace std::chrono_literals;

/// GPU work is tiny if it takes no longer than a typical launch call takes on the host.
constexpr TraceTime tiny = 10us;
/// A longer gap means that the program was doing something other than launching kernels.
constexpr TraceTime longest_gap = 1ms;
constexpr std::uint64_t fewest_gaps = 100;

/// One of the two may be a small copy, such as one that reads a result back.
bool are_tiny(const GpuWork& first, const GpuWork& second) {
  return (first.is_kernel || second.is_kernel) &&
         std::max(first.time.length(), second.time.length()) <= tiny;
}

/// Whether the host queued the work only after the GPU had gone idle. A kernel on a newly created
/// stream does not count, because `find_churn` explains that delay.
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

  // Subtract the time that tracing adds to each launch, which the program did not cause.
  const DurationStatistics idle = statistics_of(gaps);
  const TraceTime own_idle = idle.total - static_cast<double>(idle.count) * traced_launch_cost;
  // If gaps are rare, they are only the pauses between the program's steps.
  if (idle.count < std::max(fewest_gaps, pairs / 4) ||
      !significant(own_idle, profile.working_span)) {
    return {};
  }
  return {
      {.id = "idle_gpu",
       .warning = true,
       .explained = own_idle,
       .headline =
           fmt::format("The GPU is idle for {} between tiny kernels.", format_time(own_idle)),
       .evidence = fmt::format(
           "{} kernels or copies, which ran for {} on average, were queued too late to keep the "
           "GPU busy. The average gap before each was {}, of which tracing causes about {}.",
           idle.count, format_time(statistics_of(late_work).mean()), format_time(idle.mean()),
           format_time(traced_launch_cost)),
       .remedy = "Fuse the kernels, give each more work, or launch them as a CUDA graph. Do "
                 "not synchronize between them."}};
}

}  // namespace gputime::trace
