#include "judge/run/disturbance.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gputime {
namespace {

/// On an idle GPU, a kernel's largest gap between clock reads is about a clock step. A time slice
/// given to another process takes a millisecond or more.
constexpr double preemption_ns = 100e3;
/// Another process or thread that is always busy takes half of the time. A tenth of that still
/// shifts quantiles. Smaller shares do not shift medians, and occur on every machine.
constexpr double disturbed_share = 0.05;
/// A single interruption in a short run does not show a neighbour.
constexpr int fewest_interruptions = 2;

/// The share of the watched time that interruptions took, or zero if there were too few.
double interrupted_share(const Evidence& round, const Series& series) {
  Samples gaps = round.samples(series);
  std::erase_if(gaps, [](double gap) { return gap < preemption_ns; });
  const double watched = sum(round.samples(experiment::Conditions{}.watched));
  return std::ssize(gaps) < fewest_interruptions ? 0 : sum(gaps) / std::max(watched, sum(gaps));
}

std::vector<Cause> disturbances_in(const std::vector<Evidence>& rounds) {
  const experiment::Conditions conditions;
  double gpu_share = 0;
  double cpu_share = 0;
  for (const Evidence& round : rounds) {
    if (round.has(conditions.watched)) {
      const double queued =
          round.total(conditions.runqueue) / std::max(round.total(conditions.wall), 1.0);
      gpu_share = std::max(gpu_share, interrupted_share(round, conditions.gpu_gap));
      cpu_share = std::max({cpu_share, queued, interrupted_share(round, conditions.host_lost)});
    }
  }
  std::vector<Cause> found;
  const auto add = [&](CauseKind kind, const char* summary, const char* effect, double share) {
    if (share >= disturbed_share) {
      found.push_back(
          {kind, summary,
           fmt::format("{}: {} for {:.0f}% of the time", summary, effect, 100 * share)});
    }
  };
  add(CauseKind::gpu_neighbour, gpu_neighbour_summary, "kernels were suspended", gpu_share);
  add(CauseKind::starved_cpu, "the CPU is starved", "the worker had no core", cpu_share);
  return found;
}

}  // namespace

std::vector<Cause> find_disturbances(const Evidence& evidence) {
  std::vector<Evidence> rounds;
  rounds.reserve(round_count);
  for (int number = 0; number < round_count; ++number) {
    rounds.push_back(evidence.round(number));
  }
  return disturbances_in(rounds);
}

std::vector<Cause> find_later_disturbances(const Evidence& evidence) {
  return disturbances_in({evidence.rounds(~Evidence::first_rounds)});
}

std::optional<Cause> disturbance_of(const std::vector<Cause>& disturbances, Exposure exposure) {
  std::optional<Cause> joint;
  for (const Cause& each : disturbances) {
    if (exposure == Exposure::nothing ||
        (exposure == Exposure::gpu_neighbour && each.kind != CauseKind::gpu_neighbour)) {
      continue;
    }
    joint = joint ? Cause{joint->kind, joint->summary + "; " + each.summary,
                          joint->text + "; " + each.text}
                  : each;
  }
  return joint;
}

}  // namespace gputime
