#include "judge/compare/gpu_costs.hpp"

#include <algorithm>
#include <cmath>

namespace gputime::comparing {
namespace {

CostSide side_of(const Runs& runs, std::size_t cost) {
  CostSide side{.record = &runs.back()->record()};
  for (const ComparedRun* run : runs) {
    if (const CostSamples& own = run->readings[cost]; !own.processes.empty()) {
      side.time.runs.push_back(own.processes);
      side.time.resolution = std::max(side.time.resolution, own.resolution);
      side.ghz.insert(side.ghz.end(), own.ghz.begin(), own.ghz.end());
      side.throttled = side.throttled || run->throttled;
      if (!own.per_host_work.empty()) {
        side.per_host_work.runs.push_back(own.per_host_work);
      }
    }
  }
  return side;
}

/// One cost on both sides of a GPU.
struct Sides {
  Sides(const RunPair& runs, std::size_t index)
      : before(side_of(runs.before, index)), after(side_of(runs.after, index)) {
    const auto has_other_cpu = [&](const ComparedRun* run) {
      return run->record().host.cpu != after.record->host.cpu;
    };
    cpus_differ = std::ranges::any_of(runs.before, has_other_cpu) ||
                  std::ranges::any_of(runs.after, has_other_cpu);
    // The host work follows one CPU's drift. Between two CPUs it does not scale as launches do.
    if (cpus_differ || before.per_host_work.runs.size() != before.time.runs.size() ||
        after.per_host_work.runs.size() != after.time.runs.size()) {
      before.per_host_work = after.per_host_work = {};
    }
    known = &costs()[index].sensitivity(!after.per_host_work.runs.empty(), after.record->gpu);
  }

  [[nodiscard]] bool are_measured() const {
    return !before.time.runs.empty() && !after.time.runs.empty();
  }

  CostSide before;
  CostSide after;
  bool cpus_differ = false;
  const Sensitivity* known = nullptr;
};

/// One for each cost. A process's clock moves all of its kernels, so they show their scatter
/// together.
std::vector<Scatter> scatters_of(const RunPair& runs) {
  std::vector<Scatter> all(costs().size());
  std::vector<Scatter> of_kernels;
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (const Sides sides(runs, index); sides.are_measured()) {
      all[index] = scatter_of(sides.before.judged(), sides.after.judged(), sides.known->spread);
      if (costs()[index].kernel) {
        of_kernels.push_back(all[index]);
      }
    }
  }
  for (std::size_t index = 0; index < all.size(); ++index) {
    all[index] = costs()[index].kernel ? Scatter::of_costs(of_kernels) : all[index];
  }
  return all;
}

/// A rise is only `unclear` where something besides the driver differs.
void allow_for_setup(GpuCost& change, const Sides& sides, const RunPair& runs) {
  if (!change.difference.may_be_slower) {
    return;
  }
  const auto [less, more] =
      std::minmax(sides.before.record->workload_bytes, sides.after.record->workload_bytes);
  // A kernel that does not fit is halved.
  if (change.cost->kernel && less > 0 && less < ample_bytes && less != more &&
      change.rise() > 0.5) {
    change.attribution = Attribution::other_size;
  } else if (!change.cost->kernel && sides.cpus_differ) {
    change.attribution = Attribution::other_cpu;
  }
  if (change.attribution >= Attribution::other_size || runs.before.back()->is_disturbed() ||
      runs.after.back()->is_disturbed()) {
    change.cast_doubt();
  }
}

}  // namespace

std::vector<std::vector<GpuCost>> compare_costs(std::span<const RunPair> like_gpus,
                                                const Policy& policy, std::size_t gpu_count) {
  std::vector<std::vector<Scatter>> scatters(like_gpus.size());
  std::ranges::transform(like_gpus, scatters.begin(), scatters_of);
  std::vector<std::vector<GpuCost>> changes(like_gpus.size());
  for (std::size_t index = 0; index < costs().size(); ++index) {
    const Cost& cost = costs()[index];
    std::vector<Scatter> of_quiet;
    for (std::size_t gpu = 0; gpu < like_gpus.size(); ++gpu) {
      if (const RunPair& runs = like_gpus[gpu]; scatters[gpu][index].freedom > 0 &&
                                                !runs.before.back()->is_disturbed() &&
                                                !runs.after.back()->is_disturbed()) {
        of_quiet.push_back(scatters[gpu][index]);
      }
    }
    Noise noise{.tests = static_cast<double>(costs().size() * gpu_count),
                .of_fleet = of_quiet.size() > 1 ? Scatter::of_gpus(of_quiet) : Scatter{}};
    for (std::size_t gpu = 0; gpu < like_gpus.size(); ++gpu) {
      if (const Sides sides(like_gpus[gpu], index); sides.are_measured()) {
        noise.of_gpu = scatters[gpu][index];
        changes[gpu].push_back(
            {compare_cost(cost.full_id(), *sides.known, sides.before, sides.after, noise, policy),
             &cost, sides.known});
        allow_for_setup(changes[gpu].back(), sides, like_gpus[gpu]);
      }
    }
  }
  return changes;
}

PooledCost pool(const std::vector<const GpuCost*>& changes, std::size_t hosts) {
  const auto typical = [&](double Difference::* part) {
    return median(each_of(changes, [&](const GpuCost* each) { return each->difference.*part; }));
  };
  const Sensitivity& known = *changes.front()->known;
  const auto gpus = static_cast<double>(changes.size());
  // The GPUs of one host drift together, so they do not average that out.
  const Noise noise{
      .spread = std::hypot(known.spread * std::sqrt(typical(&Difference::variance)), known.drift),
      .drift = known.drift * std::sqrt(1 / static_cast<double>(hosts) - 1 / gpus),
      .tests = static_cast<double>(costs().size())};
  const Group rises = Group::trimmed(
      each_of(changes, [](const GpuCost* each) { return each->difference.rise.value; }));
  PooledCost joint{changes.front()->cost, changes.size(),
                   compare(Group{}, rises, noise, {std::expm1(typical(&Difference::threshold))}, 1,
                           typical(&Difference::resolution))};
  Change& verdict = joint.difference.verdict;
  verdict = verdict == Change::unclear ? Change::same : verdict;
  // The trimmed mean ignores a fifth of the GPUs, so as many may lack the rise.
  const auto sharing =
      std::ranges::count_if(changes, [&](const GpuCost* each) { return joint.includes(*each); });
  joint.is_shared = verdict == Change::slower && 5 * sharing >= 4 * std::ssize(changes);
  return joint;
}

}  // namespace gputime::comparing
