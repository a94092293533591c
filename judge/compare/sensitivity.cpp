#include "judge/compare/sensitivity.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <vector>

namespace gputime::comparing {
namespace {

struct Family {
  std::string compute_capability;
  std::map<std::string, Sensitivity> costs;
};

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
            .between_cards = share(family, "between_cards_percent"),
            .clock_spread = share(group, "clock_spread_percent"),
            .noise_ns = group.value("noise_ns", 0.0),
            .follows_sm_clock = group.value("follows_sm_clock", false),
            .reason = group.at("reason")};
      }
    }
  }
  return families;
}

}  // namespace

const Sensitivity& sensitivity_of(const std::string& cost, const Gpu& gpu) {
  static const std::vector<Family> families = read_families();
  const auto own = std::ranges::find(families, gpu.compute_capability, &Family::compute_capability);
  return (own == families.end() ? families.front() : *own).costs.at(cost);
}

}  // namespace gputime::comparing
