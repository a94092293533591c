#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/evidence.hpp"

/// NVML's reasons for holding the SM clock down, as stored in a record's `clock_reasons`.
namespace gputime::clock_reason {

inline constexpr std::int64_t set_clocks = 0x2;
inline constexpr std::int64_t power_cap = 0x4;
inline constexpr std::int64_t hardware_slowdown = 0x8;
inline constexpr std::int64_t software_thermal = 0x20;
inline constexpr std::int64_t hardware_thermal = 0x40;
inline constexpr std::int64_t power_brake = 0x80;

/// The reasons that mean trouble in this record, unlike boost and the power cap.
[[nodiscard]] std::int64_t trouble(const Record& record);
/// Whether a quarter of the readings name one of the reasons, and none of `unless`. A card that
/// runs at a limit does not name it in every reading.
[[nodiscard]] bool is_often(const std::vector<std::int64_t>& readings, std::int64_t reasons,
                            std::int64_t unless = 0);
/// Whether a worker often reached a limit that healthy cards reach, and nothing worse.
[[nodiscard]] bool is_often_capped(const Measurement& conditions, const Gpu& gpu);

/// NVML's answers, from the workers that asked it.
[[nodiscard]] std::vector<std::int64_t> readings(const Evidence& evidence);
/// Every reason that is set in any of those answers.
[[nodiscard]] std::int64_t seen(const Evidence& evidence);

/// Names the reasons above that are set in `reasons`, joined by commas.
[[nodiscard]] std::string describe(std::int64_t reasons);

}  // namespace gputime::clock_reason
