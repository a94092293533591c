#include "judge/fleet/outliers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "record/kernel.hpp"
#include "record/medians.hpp"

namespace gputime {
namespace {

/// Of two that differ, either may be the odd one.
constexpr std::size_t fewest_peers = 3;
/// In median absolute deviations: six standard deviations, if the spread is normal. Among 20,000
/// GPUs chance alone reaches about four.
constexpr double least_deviations = 9;
/// Memory-bound kernels differ by a few percent between processes, and boost clocks by a tenth
/// between healthy cards.
constexpr double device_factor = 1.25;
/// The host's costs follow its CPU and its load, and differ by half between healthy processes.
constexpr double host_factor = 1.75;
/// Two steps of the coarsest GPU clock.
constexpr double least_gap_ns = 2e3;

/// Interference only ever adds to the host's costs, so their lower quartile is the steadiest.
std::optional<double> lower_quartile(const Samples& samples) {
  return samples.empty() ? std::nullopt : std::optional{quantile(samples, 0.25)};
}

double distance(const Outlier& outlier) {
  return std::abs(std::log(std::max(outlier.value_ns, 1.0) / std::max(outlier.typical_ns, 1.0)));
}

using RecordsOfGpu = std::vector<const Member*>;

/// Each GPU has one vote, however many records it has.
Samples votes(const std::map<std::string, RecordsOfGpu>& gpus, std::size_t vital) {
  Samples all;
  for (const auto& [key, records] : gpus) {
    Samples own;
    for (const Member* member : records) {
      if (const auto& value = member->vitals.at(vital)) {
        own.push_back(*value);
      }
    }
    if (!own.empty()) {
      all.push_back(median(own));
    }
  }
  return all;
}

void find_among(const std::map<std::string, RecordsOfGpu>& gpus, std::size_t index,
                std::vector<Outlier>& outliers) {
  Samples peers = votes(gpus, index);
  if (peers.size() < fewest_peers) {
    return;
  }
  const Vital& vital = vitals().at(index);
  const double centre = median(peers);
  std::ranges::transform(peers, peers.begin(),
                         [&](double each) { return std::abs(each - centre); });
  const double least_gap = std::max(least_gap_ns, least_deviations * median(peers));
  for (const auto& [key, records] : gpus) {
    std::vector<Outlier> own;
    for (const Member* member : records) {
      const Outlier candidate{member, &vital, member->vitals.at(index).value_or(centre), centre,
                              peers.size()};
      if (std::abs(candidate.value_ns - centre) > least_gap &&
          distance(candidate) > std::log(vital.least_factor)) {
        own.push_back(candidate);
      }
    }
    if (!own.empty()) {
      outliers.push_back(std::ranges::max(own, {}, distance));
    }
  }
}

}  // namespace

const std::vector<Vital>& vitals() {
  static const std::vector<Vital> all = [] {
    std::vector<Vital> list{
        {"canary kernel", device_factor,
         [](const Evidence& evidence) {
           return median_if_any(series_or_none(evidence, experiment::conditions(), "canary_ns"));
         }},
        {"launch call", host_factor,
         [](const Evidence& evidence) {
           return lower_quartile(series_or_none(evidence, experiment::launches(), "launch_ns"));
         }},
        {"launch and sync", host_factor, [](const Evidence& evidence) {
           return lower_quartile(
               excess_or_none(evidence, experiment::timing(Method::host_synced, "empty")));
         }}};
    for (const KernelInfo& kernel : canonical_kernels) {
      // A spin takes the same time on any GPU.
      if (kernel.length != Length::brief && !kernel.ends_by_the_clock()) {
        list.push_back(
            {fmt::format("{} kernel", kernel.name), device_factor,
             [&](const Evidence& evidence) { return typical_witness(evidence, kernel.name); }});
      }
    }
    return list;
  }();
  return all;
}

std::string Outlier::describe() const {
  return fmt::format("{} takes {}, against {} among {} like GPUs", vital->name,
                     format_duration(value_ns), format_duration(typical_ns), like_gpus);
}

std::string kind_of(const Record& record) {
  return fmt::format("{}, {} SMs, {} level", record.gpu.name, record.gpu.multiprocessors,
                     name(record.level));
}

std::vector<Outlier> find_outliers(const std::vector<Member>& members) {
  std::map<std::string, std::map<std::string, RecordsOfGpu>> kinds;
  for (const Member& member : members) {
    kinds[kind_of(member.record)][member.gpu_key()].push_back(&member);
  }
  std::vector<Outlier> outliers;
  for (const auto& [kind, gpus] : kinds) {
    for (std::size_t index = 0; index < vitals().size(); ++index) {
      find_among(gpus, index, outliers);
    }
  }
  std::ranges::sort(outliers, {}, [](const Outlier& outlier) {
    return std::tuple{-distance(outlier), outlier.member, outlier.vital};
  });
  return outliers;
}

}  // namespace gputime
