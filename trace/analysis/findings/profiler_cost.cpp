#include <fmt/format.h>

#include <ranges>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {

std::vector<Finding> find_profiler_cost(const Profile& profile) {
  const Process& process = *profile.process;
  if (!process.has_records()) {
    return {};
  }
  const TraceTime recorded =
      total_of(std::views::values(profile.call_overheads))[OverheadKind::profiler];
  const TraceTime inferred = total_of(profile.first_uses, &FirstUse::inferred);
  const TraceTime known = recorded + inferred;
  return {{.id = "profiler_cost",
           .explained = known,
           .headline =
               known == TraceTime{}
                   ? "The cost of tracing is not measured."
                   : fmt::format("Tracing accounts for {} of the API calls ({}), and for more that "
                                 "is not measured.",
                                 format_time(known), percent(known, profile.tables.calls.total)),
           .evidence = fmt::format(
               "CUPTI reports {} of its own overhead within API calls{}. Tracing also slows each "
               "launch and lengthens each kernel's record. This trace did not measure by how much, "
               "and subtracts nothing.{}",
               recorded > TraceTime{} ? format_time(recorded) : "none",
               inferred > TraceTime{}
                   ? fmt::format(", and {} is inferred for its start-up", format_time(inferred))
                   : "",
               process.serial ? " Under --serial no kernels overlap." : ""),
           .remedy = "`gputime run overhead` and `gputime timers` measure both on your GPU.",
           .part = AccountPart::tracing}};
}

}  // namespace gputime::trace
