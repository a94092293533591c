#include "library/inspection.hpp"

#include <algorithm>

#include "harness/cupti/tracer.hpp"
#include "harness/methods/clock_reads.hpp"
#include "library/work_timer.hpp"

namespace gputime::own {
namespace {

using namespace std::chrono_literals;
using cupti::Activity;

/// Work that does not wait for the gate gets this long to show it by starting.
constexpr Nanoseconds head_start = 200us;
/// Two steps of the coarsest healthy clock.
constexpr Nanoseconds rounding = 2048ns;

MarkedCall trace_call(Rig& rig, bool gated) {
  constexpr std::size_t before = housekeeping + 1;
  constexpr std::size_t within = before + 1;
  constexpr std::size_t after = within + 1;

  Bench& bench = rig.bench();
  cupti::Tracer tracer({.transfers = true});
  const cupti::Tag rest(housekeeping);
  const auto tagged = [](std::size_t number, const auto& action) {
    const cupti::Tag tag(number);
    action();
  };
  // CUPTI instruments code at its first launch, which may wait for the device.
  rig.prepare();
  rig.launch();
  rig.prepare();
  bench.prime();
  {
    std::optional<Gate::Hold> hold;
    if (gated) {
      tagged(before, [&] { hold.emplace(bench.gate(), bench.stream()); });
    }
    tagged(within, [&] { rig.launch(); });
    tagged(after, [&] { launch_kernel(device::noop, {}, bench.stream()); });
    busy_wait(head_start);
  }
  auto groups = work_by_tag(tracer.stop(), after + 1);
  if (groups[after].size() != 1 || groups[before].size() != (gated ? 1 : 0)) {
    throw Unsupported("CUPTI lost the record of a launch");
  }
  return {gated ? std::optional{groups[before].front()} : std::nullopt, std::move(groups[within]),
          groups[after].front()};
}

}  // namespace

Measurement count_parts(MarkedCall call) {
  Measurement result{.counts = {{"kernels", 0}, {"transfers", 0}, {"escaped", 0}, {"overlaps", 0}}};
  std::ranges::sort(call.work, {}, &Activity::start);
  Nanoseconds kernels_end{};
  for (const Activity& part : call.work) {
    const bool is_kernel = part.kind == Activity::Kind::kernel;
    ++result.counts[is_kernel ? "kernels" : "transfers"];
    const bool early = call.gate && part.start < call.gate->end - head_start / 4;
    const bool late = part.end > call.after.start + rounding;
    result.counts["escaped"] += early || late ? 1 : 0;
    if (is_kernel) {
      result.counts["overlaps"] += part.start < kernels_end ? 1 : 0;
      kernels_end = std::max(kernels_end, part.end);
    }
  }
  const auto kernel = std::ranges::find(call.work, Activity::Kind::kernel, &Activity::kind);
  result.counts["blocks"] =
      result.counts.at("kernels") == 1 ? static_cast<std::int64_t>(kernel->value) : 0;
  return result;
}

Measurement inspect(Rig& rig, bool gated) { return count_parts(trace_call(rig, gated)); }

std::string objection_to_serial(const Measurement& inspection) {
  if (inspection.status != Status::measured) {
    return "the work's kernels may overlap, for the inspection failed: " + inspection.problem;
  }
  // Behind the gate, kernels on unrelated streams may have missed each other.
  const bool unrelated =
      inspection.counts.at("kernels") > 1 && inspection.counts.at("escaped") != 0;
  return unrelated || inspection.counts.at("overlaps") != 0
             ? "the work's kernels may overlap, and would be run one at a time"
             : "";
}

}  // namespace gputime::own
