#include "core/clock_reasons.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "core/named.hpp"

namespace gputime::clock_reason {

namespace {

/// A laptop's GPU is meant to run at its temperature limit.
std::int64_t routine_caps(const Gpu& gpu) {
  const bool in_laptop = gpu.name.find("Laptop") != std::string::npos ||
                         gpu.name.find("Max-Q Design") != std::string::npos;
  return in_laptop ? power_cap | software_thermal : power_cap;
}

std::vector<std::int64_t> readings_of(const Measurement& conditions) {
  const auto reasons = conditions.series.find(experiment::Conditions{}.clock_reasons.key);
  return reasons == conditions.series.end() ? std::vector<std::int64_t>{} : reasons->second;
}

}  // namespace

std::vector<std::int64_t> readings(const Evidence& evidence) {
  std::vector<std::int64_t> all;
  for (const Measurement* attempt : evidence.attempts(experiment::Conditions{})) {
    std::ranges::copy(readings_of(*attempt), std::back_inserter(all));
  }
  return all;
}

std::int64_t trouble(const Record& record) {
  const std::vector<std::int64_t> all = readings(Evidence{record});
  std::int64_t found = hardware_thermal | power_brake;
  // These two can be brief on a healthy card, as when a worker changes the P-state. So they count
  // only in over a tenth of the readings.
  for (const std::int64_t reason : {hardware_slowdown, software_thermal}) {
    const auto times =
        std::ranges::count_if(all, [=](std::int64_t each) { return (each & reason) != 0; });
    found |= 10 * times > std::ssize(all) ? reason : 0;
  }
  return found & ~routine_caps(record.gpu);
}

bool is_often(const std::vector<std::int64_t>& readings, std::int64_t reasons,
              std::int64_t unless) {
  const auto times = std::ranges::count_if(
      readings, [=](std::int64_t each) { return (each & reasons) != 0 && (each & unless) == 0; });
  return times > 0 && 4 * times >= std::ssize(readings);
}

bool is_often_capped(const Measurement& conditions, const Gpu& gpu) {
  const std::int64_t routine = routine_caps(gpu);
  const std::int64_t worse =
      (hardware_slowdown | software_thermal | hardware_thermal | power_brake) & ~routine;
  return is_often(readings_of(conditions), routine, worse);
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
