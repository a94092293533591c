#include "library/measure/inspection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/clock_properties.hpp"
#include "core/evidence.hpp"
#include "harness/cupti/tracer.hpp"
#include "harness/methods/clock_reads.hpp"
#include "library/measure/own_kernel.hpp"

namespace gputime::own {
namespace {

using cupti::Activity;

/// The gate is held this long, so that work which does not wait for it has time to start.
constexpr Nanoseconds head_start = 200us;
/// Each of two time stamps may be a step off.
constexpr Nanoseconds rounding{2 * static_cast<int>(coarsest_healthy_step_ns)};

MarkedCall trace_call(const WorkRunner& runner, bool gated) {
  constexpr std::size_t before = cupti::untimed_tag + 1;
  constexpr std::size_t within = before + 1;
  constexpr std::size_t after = within + 1;

  Bench& bench = runner.bench();
  cupti::Tracer tracer({.transfers = true});
  const cupti::Tag rest(cupti::untimed_tag);
  const auto tagged = [](std::size_t number, const auto& action) {
    const cupti::Tag tag(number);
    action();
  };
  // CUPTI instruments code at its first launch, which may wait for the device.
  runner.prepare();
  runner.launch();
  runner.prepare();
  bench.prime();
  cupti::TaggedTime launch{within};
  {
    std::optional<Gate::Hold> hold;
    if (gated) {
      tagged(before, [&] { hold.emplace(bench.gate(), bench.stream()); });
    }
    launch.start = cupti::now();
    tagged(within, [&] { runner.launch(); });
    launch.end = cupti::now();
    tagged(after, [&] { launch_kernel(device::noop, {}, bench.stream()); });
    busy_wait(head_start);
  }
  cupti::ActivityLog log = tracer.stop();

  log.tag_other_threads({&launch, 1});
  log.drop_refused_work();
  auto groups = log.work_by_tag(after + 1);
  if (log.ran_elsewhere(groups[within])) {
    refuse_other_gpu();
  }
  if (groups[after].size() != 1 || groups[before].size() != (gated ? 1 : 0)) {
    throw Unsupported("CUPTI lost the record of a launch");
  }
  return {gated ? std::optional{groups[before].front()} : std::nullopt, std::move(groups[within]),
          groups[after].front(), log.failed_launches(within),
          std::ranges::count(log.activities, true, &Activity::in_graph)};
}

std::string describe_failure(const Activity& call) {
  // CUPTI's names look like __cudaLaunchKernel_ptsz_v13000.
  std::string_view function{call.label};
  function.remove_prefix(std::min(function.find_first_not_of('_'), function.size()));
  const auto error = static_cast<cudaError_t>(call.error);
  return fmt::format("{} returned {} ({})", function.substr(0, function.find('_')),
                     cudaGetErrorName(error), cudaGetErrorString(error));
}

}  // namespace

Measurement count_parts(MarkedCall call) {
  const Inspection declared;
  Measurement result;
  result[declared.kernels] = result[declared.transfers] = result[declared.overlaps] = 0;
  result[declared.escaped] = result[declared.failed] = 0;
  result[declared.graph_kernels] = call.graph_kernels;
  for (const Activity& failed : call.failed_launches) {
    result.count_offender(declared.failed, describe_failure(failed));
  }
  std::ranges::sort(call.work, {}, &Activity::start);
  Nanoseconds kernels_end{};
  for (const Activity& part : call.work) {
    const bool is_kernel = part.kind == Activity::Kind::kernel;
    ++result[is_kernel ? declared.kernels : declared.transfers];
    const bool early = call.gate && part.start < call.gate->end - head_start / 4;
    const bool late = part.end > call.after.start + rounding;
    result[declared.escaped] += early || late ? 1 : 0;
    if (is_kernel) {
      result[declared.overlaps] += part.start < kernels_end ? 1 : 0;
      kernels_end = std::max(kernels_end, part.end);
    }
  }
  const auto kernel = std::ranges::find(call.work, Activity::Kind::kernel, &Activity::kind);
  result[declared.blocks] =
      result[declared.kernels] == 1 ? static_cast<std::int64_t>(kernel->value) : 0;
  return result;
}

Measurement inspect(const WorkRunner& runner, bool gated) {
  return count_parts(trace_call(runner, gated));
}

std::string objection_to_serial(const Measurement& inspection) {
  if (inspection.status != Status::measured) {
    return "the work's kernels may overlap, since the inspection failed: " + inspection.problem;
  }
  const Inspection declared;
  // If CUPTI 13.0 traces a graph concurrently, then serially, and then detaches, the graph's next
  // launch destroys the context.
  if (count_of(inspection, declared.graph_kernels) != 0) {
    return "serial tracing gives a graph's kernels no valid times, and can break its later "
           "launches";
  }
  if (count_of(inspection, declared.kernels) + count_of(inspection, declared.transfers) == 0) {
    return "the inspection saw no work, so it is not known whether serial tracing is safe";
  }
  // Behind the gate, kernels on unrelated streams may have run without overlapping, by chance.
  const bool unrelated =
      count_of(inspection, declared.kernels) > 1 && count_of(inspection, declared.escaped) != 0;
  return unrelated || count_of(inspection, declared.overlaps) != 0
             ? "the work's kernels may overlap, and would be run one at a time"
             : "";
}

}  // namespace gputime::own
