#include "record/clock_reasons.hpp"

#include <array>
#include <functional>
#include <numeric>

#include "record/named.hpp"

namespace gputime::clock_reason {

std::vector<std::int64_t> readings(const Evidence& evidence) {
  std::vector<std::int64_t> all;
  const experiment::Conditions conditions;
  for (const Measurement* attempt : evidence.attempts(conditions)) {
    if (const auto reasons = attempt->series.find(conditions.clock_reasons.key);
        reasons != attempt->series.end()) {
      all.insert(all.end(), reasons->second.begin(), reasons->second.end());
    }
  }
  return all;
}

std::int64_t seen(const Evidence& evidence) {
  const auto each = readings(evidence);
  return std::accumulate(each.begin(), each.end(), std::int64_t{0}, std::bit_or{});
}

std::string describe(std::int64_t reasons) {
  constexpr auto names = std::to_array<Named<std::int64_t>>({
      {power_cap, "power cap"},
      {hardware_slowdown, "hardware slowdown"},
      {software_thermal, "software thermal slowdown"},
      {hardware_thermal, "hardware thermal slowdown"},
      {power_brake, "power brake"},
  });
  std::string text;
  for (const auto& [bit, label] : names) {
    if ((reasons & bit) != 0) {
      text.append(text.empty() ? "" : ", ").append(label);
    }
  }
  return text;
}

}  // namespace gputime::clock_reason
