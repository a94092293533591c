#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/statistics.hpp"
#include "core/units.hpp"

namespace gputime {

enum class Scale : std::uint8_t { linear, log };

struct Axis {
  Scale scale = Scale::linear;
  Unit unit = Unit::nanoseconds;
  double low = 0;
  double high = 1;

  /// Covers the values that the scale can show, with a margin. It is never empty.
  [[nodiscard]] static Axis covering(Samples values, Scale scale, Unit unit);

  /// From 0 at `low` to 1 at `high`. What lies beyond is put at the end.
  [[nodiscard]] double place(double value) const;
  /// A few round values.
  [[nodiscard]] std::vector<double> ticks() const;
  /// Without needless zeros: "1 µs", not "1.00 µs".
  [[nodiscard]] std::string label(double tick) const;
};

}  // namespace gputime
