#include "judge/compare/cost_sides.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "core/ranges.hpp"
#include "judge/compare/costs.hpp"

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

/// A process's clock moves all of its kernels, its core all short calls, and its memory all long
/// ones. So each of these groups shows its scatter together.
enum class Company : std::uint8_t { none, kernels, short_calls, among_peers, long_calls };

Company company_of(const Cost& cost) {
  if (cost.is_on_gpu() || cost.row == nullptr) {
    return cost.is_on_gpu() ? Company::kernels : Company::none;
  }
  if (cost.against_peers) {
    return Company::among_peers;
  }
  if (cost.sensitivity().shared_drift > 0) {
    return Company::long_calls;
  }
  return cost.row->kind == CostKind::call ? Company::short_calls : Company::none;
}

}  // namespace

Sides::Sides(const RunPair& runs, std::size_t index)
    : before(side_of(runs.before, index)), after(side_of(runs.after, index)) {
  const auto has_other_cpu = [&](const ComparedRun* run) {
    return run->record().host.cpu != after.record->host.cpu;
  };
  cpus_differ = std::ranges::any_of(runs.before, has_other_cpu) ||
                std::ranges::any_of(runs.after, has_other_cpu);
  // The host work follows one CPU's drift, which is less than a factor of two. Between two CPUs
  // it does not scale as launches do.
  if (cpus_differ ||
      !(std::abs(after.log_host_work() - before.log_host_work()) < std::numbers::ln2)) {
    before.per_host_work = after.per_host_work = {};
    before.time = cost_readings()[index].against_peers ? Figures{} : before.time;
  }
  known = &cost_readings()[index].sensitivity(!after.per_host_work.runs.empty(), after.record->gpu);
}

SeenNoise noise_in(const RunPair& runs) {
  static const auto companies = mapped(cost_readings(), company_of);
  SeenNoise seen{std::vector<Scatter>(companies.size())};
  std::map<Company, std::vector<Scatter>> joint;
  std::map<Company, Samples> changes;
  for (std::size_t index = 0; index < companies.size(); ++index) {
    if (const Sides sides(runs, index); sides.are_measured()) {
      const Figures before = sides.before.judged(*sides.known);
      const Figures after = sides.after.judged(*sides.known);
      seen.scatters[index] = scatter_of(before, after, sides.known->spread);
      // The table's rows on the GPU are steadier than kernels, and must not vouch for them.
      if (companies[index] != Company::kernels || cost_readings()[index].kernel) {
        joint[companies[index]].push_back(seen.scatters[index]);
      }
      changes[companies[index]].push_back(median(sides.after.time.logs()) -
                                          median(sides.before.time.logs()));
    }
  }
  for (std::size_t index = 0; index < companies.size(); ++index) {
    if (companies[index] != Company::none && !joint[companies[index]].empty()) {
      seen.scatters[index] = Scatter::of_costs(joint[companies[index]]);
    }
  }
  const auto moved = [&](Company company) {
    return std::abs(median_if_any(changes[company]).value_or(0));
  };
  seen.shared_drift = std::min(moved(Company::long_calls), moved(Company::short_calls)) / 2;
  seen.has_table = !changes[Company::short_calls].empty();
  return seen;
}

}  // namespace gputime::comparing
