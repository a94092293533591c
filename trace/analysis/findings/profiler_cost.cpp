#include <fmt/format.h>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {

std::vector<Finding> find_profiler_cost(const Profile& profile) {
  const Process& process = *profile.process;
  if (process.calls.empty() && process.work.empty()) {
    return {};
  }
  TraceTime recorded{};
  for (const CallOverhead& entry : profile.call_overheads) {
    recorded += entry.overhead[OverheadKind::profiler];
  }
  TraceTime inferred{};
  for (const FirstUse& use : profile.first_uses) {
    inferred += use.inferred;
  }
  const auto launches = std::ranges::count_if(process.calls, [&](const Call& call) {
    return profile.role(call) == CallRole::kernel_launch;
  });
  const TraceTime on_host =
      recorded + inferred + static_cast<double>(launches) * traced_launch_cost;

  const TraceTime each = process.serial ? serial_kernel_excess : concurrent_kernel_excess;
  TraceTime on_gpu{};
  for (const GpuWork& work : process.work) {
    on_gpu += work.is_kernel ? std::min(each, work.time.length()) : TraceTime{};
  }
  std::string known = fmt::format("CUPTI reports {} of its own overhead within API calls",
                                  recorded > TraceTime{} ? format_time(recorded) : "none");
  if (inferred > TraceTime{}) {
    known += fmt::format(", and {} is inferred for its start-up", format_time(inferred));
  }
  return {{.id = "profiler_cost",
           .explained = on_host + on_gpu,
           .headline = fmt::format(
               "Tracing accounts for about {} of the API calls ({}), and {} of the GPU work ({}).",
               format_time(on_host), percent(on_host, profile.tables.calls.total),
               format_time(on_gpu), percent(on_gpu, profile.tables.work.total)),
           .evidence = fmt::format(
               "{}. The rest is estimated from an H200, where tracing makes a launch {} slower, "
               "and reports a kernel as {} longer than the kernel's own clock shows.{}",
               known, format_time(traced_launch_cost), format_time(each),
               process.serial ? " Under --serial no kernels overlap." : ""),
           .remedy = "`gputime timers` measures this offset on your GPU, and gputime::measure "
                     "subtracts it."}};
}

}  // namespace gputime::trace
