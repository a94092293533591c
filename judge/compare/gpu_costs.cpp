#include "judge/compare/gpu_costs.hpp"

#include <algorithm>
#include <cmath>

#include "core/ranges.hpp"

namespace gputime::comparing {
namespace {

/// A rise is only `unclear` where something besides the driver differs.
void allow_for_setup(GpuCost& change, const Sides& sides, const RunPair& runs) {
  if (!change.difference.may_be_slower) {
    return;
  }
  const auto [less, more] =
      std::minmax(sides.before.record->workload_bytes, sides.after.record->workload_bytes);
  // Virtual machines give different CPUs one name.
  const bool only_host_is_faster = change.after.value <= change.before.value &&
                                   sides.before.record->host.name != sides.after.record->host.name;
  // A kernel that does not fit is halved, and a copy is cut to any size.
  const bool may_be_larger = change.cost->kernel
                                 ? change.rise() > 0.5
                                 : change.cost->is_on_gpu() && change.cost->id.starts_with("rate.");
  if (may_be_larger && less > 0 && less < ample_bytes && less != more) {
    change.attribution = Attribution::other_size;
  } else if (!change.cost->is_on_gpu() && (sides.cpus_differ || only_host_is_faster)) {
    change.attribution = Attribution::other_cpu;
  }
  if (change.attribution >= Attribution::other_size || runs.before.back()->is_disturbed() ||
      runs.after.back()->is_disturbed()) {
    change.cast_doubt();
  }
}

/// Whether a finer reading of a cost takes the place of the one that came before.
bool replaces(const GpuCost& finer, const GpuCost& kept, bool against_peers) {
  const auto gravity = [](const GpuCost& each) {
    return each.difference.may_be_slower ? each.verdict() : Change::same;
  };
  if (!against_peers) {
    return gravity(finer) <= gravity(kept);
  }
  // A call also rises against its peers if they became faster.
  return finer.difference.may_be_slower
             ? gravity(finer) <= gravity(kept) &&
                   2 * kept.difference.rise.value > finer.difference.rise.value
             : finer.verdict() == Change::same && kept.verdict() == Change::same;
}

void keep_change(std::vector<GpuCost>& changes, GpuCost change, bool against_peers) {
  const auto kept = std::ranges::find(changes, change.cost, &GpuCost::cost);
  if (kept == changes.end()) {
    changes.push_back(change);
  } else if (replaces(change, *kept, against_peers)) {
    if (against_peers) {
      std::tie(change.before, change.after, change.host_change) =
          std::tie(kept->before, kept->after, kept->host_change);
    }
    *kept = change;
  }
}

/// Beside the table's rows, the other costs cannot keep the whole error rate. Each of the two gets
/// a third, and the rest is for machines that drift by more than their processes show.
double tests_beside(const Cost& reading, bool has_table) {
  const auto others = std::ranges::count(cost_readings(), nullptr, &Cost::row);
  const auto alike = reading.row == nullptr ? others : std::ssize(cost_readings()) - others;
  return static_cast<double>(has_table ? 3 * alike : alike);
}

/// Whether like GPUs may show a rise together, which a finer reading must then not replace.
bool may_share_a_rise(const std::vector<std::vector<GpuCost>>& changes, const Cost& cost) {
  Samples excess;
  for (const std::vector<GpuCost>& own : changes) {
    if (const auto kept = std::ranges::find(own, &cost, &GpuCost::cost); kept != own.end()) {
      excess.push_back(kept->difference.rise.value - kept->difference.threshold / 2);
    }
  }
  return excess.size() > 1 && median(excess) > 0;
}

Scatter scatter_of_quiet(std::span<const RunPair> like_gpus, const std::vector<SeenNoise>& seen,
                         std::size_t index) {
  std::vector<Scatter> all;
  for (std::size_t gpu = 0; gpu < like_gpus.size(); ++gpu) {
    if (const RunPair& runs = like_gpus[gpu]; seen[gpu].scatters[index].freedom > 0 &&
                                              !runs.before.back()->is_disturbed() &&
                                              !runs.after.back()->is_disturbed()) {
      all.push_back(seen[gpu].scatters[index]);
    }
  }
  return all.size() > 1 ? Scatter::of_gpus(all) : Scatter{};
}

}  // namespace

std::vector<std::vector<GpuCost>> compare_costs(std::span<const RunPair> like_gpus,
                                                const Policy& policy, std::size_t gpu_count) {
  const auto seen = mapped(like_gpus, noise_in);
  const bool has_table = std::ranges::any_of(seen, &SeenNoise::has_table);
  std::vector<std::vector<GpuCost>> changes(like_gpus.size());
  for (std::size_t index = 0; index < cost_readings().size(); ++index) {
    const Cost& cost = index < costs().size()
                           ? costs()[index]
                           : *std::ranges::find(costs(), cost_readings()[index].id, &Cost::id);
    const double tests = tests_beside(cost_readings()[index], has_table);
    const bool keeps_coarser = index >= costs().size() && may_share_a_rise(changes, cost);
    Noise noise{.tests = tests * static_cast<double>(gpu_count),
                .of_fleet = scatter_of_quiet(like_gpus, seen, index)};
    for (std::size_t gpu = 0; gpu < like_gpus.size(); ++gpu) {
      if (const Sides sides(like_gpus[gpu], index); sides.are_measured()) {
        noise.of_gpu = seen[gpu].scatters[index];
        noise.drift = std::min(seen[gpu].shared_drift, sides.known->shared_drift);
        // So many long calls show a busy host's spread well, however large it is.
        noise.spread =
            sides.known->shared_drift > 0 ? std::sqrt(std::max(noise.of_gpu.within_runs, 0.0)) : 0;
        GpuCost change{
            compare_cost(cost.full_id(), *sides.known, sides.before, sides.after, noise, policy),
            &cost, sides.known, tests};
        allow_for_setup(change, sides, like_gpus[gpu]);
        if (!keeps_coarser || change.difference.may_be_slower) {
          keep_change(changes[gpu], change, cost_readings()[index].against_peers);
        }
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
  const double host_shift = median(each_of(
      changes, [](const GpuCost* each) { return std::log1p(each->host_change.value_or(0)); }));
  // The GPUs of one host drift together, so they do not average that out. Nor do any number of
  // hosts average out a change of speed that they share.
  const Noise noise{
      .spread = std::hypot(known.spread * std::sqrt(typical(&Difference::variance)), known.drift),
      .drift = std::hypot(known.drift * std::sqrt(1 / static_cast<double>(hosts) - 1 / gpus),
                          known.host_doubt * host_shift),
      .tests = changes.front()->tests};
  const Group rises = Group::trimmed(
      each_of(changes, [](const GpuCost* each) { return each->difference.rise.value; }));
  PooledCost joint{changes.front()->cost, changes.size(),
                   compare(Group{}, rises, noise, {std::expm1(typical(&Difference::threshold))}, 1,
                           typical(&Difference::resolution))};
  const Estimate& rise = joint.difference.rise;
  const auto count = [&](const auto& holds) { return std::ranges::count_if(changes, holds); };
  // The trimmed mean ignores a fifth of the GPUs, so as many may lack the rise.
  const auto nearly_all = [&](const auto& holds) {
    return 5 * count(holds) >= 4 * std::ssize(changes);
  };
  const auto is_slower = [&](const GpuCost* each) {
    return each->verdict() == Change::slower && !joint.is_exceeded_by(*each);
  };
  // The GPUs of one host share their air, so only other hosts confirm a lower clock.
  const bool clock_explains_it =
      median(each_of(changes, [](const GpuCost* each) { return each->clock_change.value_or(0); })) <
          -rise.value / 2 &&
      (hosts == 1 || count(&GpuCost::throttled) > 0);
  // A shared rise near the threshold takes some GPUs over it, by chance.
  const bool counts =
      (joint.difference.verdict == Change::slower && !clock_explains_it) || nearly_all(is_slower) ||
      (rise.low > 0 && 2 * rise.value > joint.difference.threshold && count(is_slower) > 0);
  joint.is_shared =
      counts && nearly_all([&](const GpuCost* each) { return joint.includes(*each); });
  if (joint.difference.verdict != Change::faster) {
    joint.difference.verdict = joint.is_shared ? Change::slower : Change::same;
  }
  return joint;
}

}  // namespace gputime::comparing
