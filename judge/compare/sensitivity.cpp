#include "judge/compare/sensitivity.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>
#include <vector>

namespace gputime::comparing {
namespace {

struct Family {
  std::string compute_capability;
  std::map<std::string, Sensitivity> costs;
};

/// Where the host work is unknown, the host's own changes are part of the noise.
Sensitivity with_noise_of(const Sensitivity& host, Sensitivity net) {
  const double part = std::hypot(net.follows_host, net.host_doubt);
  net.threshold.share = std::max(net.threshold.share, part * host.threshold.share);
  net.spread = std::hypot(net.spread, part * host.spread);
  net.drift = std::hypot(net.drift, part * host.drift);
  return net;
}

std::vector<Family> read_families() {
  constexpr const char* text =
#include "families.inc"
      ;
  const auto share = [](const nlohmann::json& object, const char* key) {
    return object.value(key, 0.0) / 100;
  };
  std::vector<Family> families;
  for (const nlohmann::json& family : nlohmann::json::parse(text)) {
    families.push_back({family.at("compute_capability")});
    for (const nlohmann::json& group : family.at("groups")) {
      for (const nlohmann::json& cost : group.at("costs")) {
        families.back().costs[cost] = {
            .threshold = {share(group, "threshold_percent"), group.at("threshold_ns")},
            .spread = share(group, "spread_percent"),
            .drift = share(group, "drift_percent"),
            .between_cards = share(group.contains("between_cards_percent") ? group : family,
                                   "between_cards_percent"),
            .follows_host = group.value("follows_host", 0.0),
            .host_doubt = group.value("host_doubt", 0.0),
            .shared_drift = share(group, "shared_drift_percent"),
            .clock_spread = share(group, "clock_spread_percent"),
            .noise_ns = group.value("noise_ns", 0.0),
            .follows_sm_clock = group.value("follows_sm_clock", false),
            .reason = group.at("reason")};
      }
    }
    auto& costs = families.back().costs;
    for (const auto& [cost, net] : costs) {
      if (cost.ends_with("/host_work")) {
        costs.try_emplace(cost.substr(0, cost.rfind('/')),
                          with_noise_of(costs.at("launch.p10"), net));
      }
    }
  }
  return families;
}

}  // namespace

const Sensitivity* find_sensitivity(const std::string& cost, const Gpu& gpu) {
  static const std::vector<Family> families = read_families();
  const auto own = std::ranges::find(families, gpu.compute_capability, &Family::compute_capability);
  const auto& costs = (own == families.end() ? families.front() : *own).costs;
  const auto found = costs.find(cost);
  return found == costs.end() ? nullptr : &found->second;
}

const Sensitivity& sensitivity_of(const std::string& cost, const Gpu& gpu) {
  const Sensitivity* const known = find_sensitivity(cost, gpu);
  if (known == nullptr) {
    throw std::logic_error("families.json lacks " + cost);
  }
  return *known;
}

}  // namespace gputime::comparing
