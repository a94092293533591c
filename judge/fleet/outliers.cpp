#include "judge/fleet/outliers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "judge/compare/sensitivity.hpp"

namespace gputime {
namespace {

/// Interference only ever adds to the host's costs, so their lower quartile is the steadiest.
std::optional<double> lower_quartile(const Samples& samples) {
  return samples.empty() ? std::nullopt : std::optional{quantile(samples, 0.25)};
}

double log_of(double duration_ns) { return std::log(std::max(duration_ns, 1.0)); }

double distance(const Outlier& outlier) {
  return std::abs(log_of(outlier.value_ns) - log_of(outlier.typical_ns));
}

using RecordsOfGpu = std::vector<const JudgedRecord*>;

/// Each GPU has one vote, however many records it has.
Samples votes(const std::map<std::string, RecordsOfGpu>& gpus, std::size_t metric) {
  Samples all;
  for (const auto& [key, records] : gpus) {
    Samples own;
    for (const JudgedRecord* judged : records) {
      if (const auto& value = judged->metrics.at(metric)) {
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
  const Samples peers = votes(gpus, index);
  if (peers.size() < fewest_peers) {
    return;
  }
  const PeerMetric& metric = peer_metrics().at(index);
  const double centre = median(peers);
  const Group typical = Group::robust(each_of(peers, log_of));
  const comparing::Sensitivity& known =
      comparing::sensitivity_of(metric.sensitivity, gpus.begin()->second.front()->record.gpu);
  const Noise noise{.spread = known.spread,
                    .tests = static_cast<double>(peers.size() * peer_metrics().size())};
  for (const auto& [key, records] : gpus) {
    std::vector<Outlier> own;
    for (const JudgedRecord* judged : records) {
      const Outlier candidate{judged, &metric, judged->metrics.at(index).value_or(centre), centre,
                              peers.size()};
      const Change change =
          compare(typical, {.centre = log_of(candidate.value_ns), .variance = 1}, noise,
                  known.threshold, std::max(std::min(centre, candidate.value_ns), 1.0))
              .verdict;
      if (change == Change::slower || change == Change::faster) {
        own.push_back(candidate);
      }
    }
    if (!own.empty()) {
      outliers.push_back(std::ranges::max(own, {}, [](const Outlier& each) {
        return std::pair{each.value_ns > each.typical_ns, distance(each)};
      }));
    }
  }
}

}  // namespace

const std::vector<PeerMetric>& peer_metrics() {
  static const std::vector<PeerMetric> all = [] {
    std::vector<PeerMetric> list{
        {"canary kernel", "outlier.device",
         [](const Evidence& evidence) {
           return median_if_any(evidence.samples_or_none(experiment::Conditions{}.canary));
         }},
        {"launch call", "outlier.host",
         [](const Evidence& evidence) {
           return lower_quartile(evidence.samples_or_none(experiment::BackToBackLaunches{}.launch));
         }},
        {"launch and sync", "outlier.host", [](const Evidence& evidence) {
           return lower_quartile(evidence.errors_or_none(
               experiment::KernelTiming{Method::host_synced, kernel_named("empty")}.reading));
         }}};
    for (const Kernel& kernel : canonical_kernels) {
      // A spin takes the same time on any GPU.
      if (kernel.length != Length::brief && !kernel.is_spin()) {
        list.push_back(
            {fmt::format("{} kernel", kernel.name), "outlier.device",
             [&](const Evidence& evidence) { return typical_witness(evidence, kernel); }});
      }
    }
    return list;
  }();
  return all;
}

std::string Outlier::describe() const {
  return fmt::format("{} takes {}, against {} among {} GPUs of the same model", metric->name,
                     format_duration(value_ns), format_duration(typical_ns), like_gpus);
}

std::string kind_of(const Record& record) {
  return fmt::format("{}, {} level", record.gpu.model(), name(record.level));
}

std::vector<Outlier> find_outliers(const std::vector<JudgedRecord>& records, bool slow_ones_fail) {
  std::map<std::string, std::map<std::string, RecordsOfGpu>> kinds;
  for (const JudgedRecord& judged : records) {
    kinds[kind_of(judged.record)][judged.gpu_key()].push_back(&judged);
  }
  std::vector<Outlier> outliers;
  for (const auto& [kind, gpus] : kinds) {
    for (std::size_t index = 0; index < peer_metrics().size(); ++index) {
      find_among(gpus, index, outliers);
    }
  }
  for (Outlier& each : outliers) {
    // A slower CPU is no fault of the GPU.
    if (slow_ones_fail && each.value_ns > each.typical_ns &&
        each.metric->sensitivity == "outlier.device") {
      each.status =
          each.judged->disturbances.empty() ? ExitCode::violation : ExitCode::inconclusive;
    }
  }
  std::ranges::sort(outliers, {}, [](const Outlier& outlier) {
    return std::tuple{-distance(outlier), outlier.judged, outlier.metric};
  });
  return outliers;
}

}  // namespace gputime
