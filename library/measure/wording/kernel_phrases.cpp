#include "library/measure/wording/kernel_phrases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/ranges.hpp"
#include "core/units.hpp"
#include "library/measure/judging/interpretation.hpp"

namespace gputime::own {
namespace {

/// With more than the usual three digits where rounding would exceed the uncertainty.
std::string shown_to(Microseconds duration, Microseconds uncertainty) {
  constexpr auto units = std::to_array<Named<double>>({{1e9, "s"}, {1e6, "ms"}, {1e3, "µs"}});
  for (const auto& [size, unit] : units) {
    if (const double value = in_ns(duration) / size; value >= 1) {
      const double usual = 2 - std::floor(std::log10(value));
      const double needed = std::ceil(std::log10(size / std::max(in_ns(uncertainty), 1.0)));
      return fmt::format("{:.{}f} {}", value, static_cast<int>(std::max({usual, needed, 0.0})),
                         unit);
    }
  }
  return shown(duration);
}

std::string rate_in(std::string_view unit, double per_second) {
  constexpr auto prefixes =
      std::to_array<Named<double>>({{1e15, "P"}, {1e12, "T"}, {1e9, "G"}, {1e6, "M"}, {1e3, "k"}});
  for (const auto& [size, letter] : prefixes) {
    // From here on, three digits round to at least 1.
    if (per_second >= 0.9995 * size) {
      return fmt::format("{:.3g} {}{}/s", per_second / size, letter, unit);
    }
  }
  return fmt::format("{:.3g} {}/s", per_second, unit);
}

}  // namespace

std::string shown(Microseconds duration) { return format_duration(in_ns(duration)); }

std::string describe(const Calibrated& calibrated) {
  return calibrated.resolved()
             ? fmt::format("{} ± {}", shown_to(calibrated.time, calibrated.uncertainty),
                           shown(calibrated.uncertainty))
             : "under " + shown(calibrated.time + calibrated.uncertainty);
}

std::string describe(const Ratio& ratio) {
  const auto written = [&](double value) -> std::string {
    if (std::isinf(value)) {
      return "any";
    }
    return ratio.value >= 2 ? format_quantity(value, Unit::ratio) : format_change(value - 1);
  };
  return fmt::format("{} ({} to {})", written(ratio.value), written(ratio.low),
                     written(ratio.high));
}

std::string rates_of(const Timings& timings) {
  std::string rates = timings.bytes_per_s ? rate_in("B", *timings.bytes_per_s) : "";
  if (timings.operations_per_s) {
    rates += (rates.empty() ? "" : ", ") + rate_in("op", *timings.operations_per_s);
  }
  return rates;
}

std::string notice_names(const Timings& timings) {
  const auto kind = [](const Notice& notice) { return name(notice.kind); };
  return fmt::to_string(fmt::join(mapped(timings.notices, kind), " "));
}

}  // namespace gputime::own
