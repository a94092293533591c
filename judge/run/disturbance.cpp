#include "judge/run/disturbance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace gputime {
namespace {

/// Alone, a kernel's largest gap between clock reads is about a clock step. A time slice given to
/// another process takes a millisecond or more.
constexpr double preemption_ns = 100e3;
/// A neighbour or a rival thread that is always busy takes half. A tenth of that still moves
/// quantiles; less than that leaves medians alone, and any machine has a little.
constexpr double disturbed_share = 0.05;
/// One hiccup in a short run is no neighbour.
constexpr int fewest_interruptions = 2;

double sum(const Samples& samples) { return std::accumulate(samples.begin(), samples.end(), 0.0); }

/// The share of the watched time that went in interruptions, or zero if there were too few.
double interrupted_share(const Evidence& round, std::string_view gaps_key) {
  Samples gaps = round.samples(experiment::conditions(), gaps_key);
  std::erase_if(gaps, [](double gap) { return gap < preemption_ns; });
  const double watched = sum(round.samples(experiment::conditions(), "watched_ns"));
  return std::ssize(gaps) < fewest_interruptions ? 0 : sum(gaps) / std::max(watched, sum(gaps));
}

}  // namespace

Disturbances::Disturbances(const Evidence& evidence) {
  const Experiment conditions = experiment::conditions();
  double gpu_share = 0;
  double cpu_share = 0;
  for (int number = 0; number < round_count; ++number) {
    const Evidence round = evidence.round(number);
    if (round.has(conditions, "watched_ns")) {
      const double queued = round.total(conditions, "runqueue_ns") /
                            std::max(round.total(conditions, "wall_ns"), 1.0);
      gpu_share = std::max(gpu_share, interrupted_share(round, "gpu_gap_ns"));
      cpu_share = std::max({cpu_share, queued, interrupted_share(round, "host_lost_ns")});
    }
  }
  if (gpu_share >= disturbed_share) {
    gpu_neighbour = fmt::format(
        "another process is using the GPU: kernels were suspended for {:.0f}% of the time watched",
        100 * gpu_share);
  }
  if (cpu_share >= disturbed_share) {
    starved_cpu = fmt::format("the CPU is starved: the worker had no core for {:.0f}% of the time",
                              100 * cpu_share);
  }
}

std::vector<std::string> Disturbances::affecting(Exposure exposure) const {
  std::vector<std::string> found;
  if (!gpu_neighbour.empty() && exposure != Exposure::nothing) {
    found.push_back(gpu_neighbour);
  }
  if (!starved_cpu.empty() && exposure == Exposure::any_disturbance) {
    found.push_back(starved_cpu);
  }
  return found;
}

}  // namespace gputime
