#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <ostream>
#include <random>

#include "core/named.hpp"
#include "core/statistics.hpp"

/// Synthetic data with a known truth. Every draw is seeded, so a test gives one result.
namespace gputime::test {

enum class Shape : std::uint8_t { normal, skewed, two_level, drifting };

inline constexpr auto shapes = std::to_array<Named<Shape>>({{Shape::normal, "normal"},
                                                            {Shape::skewed, "skewed"},
                                                            {Shape::two_level, "two_level"},
                                                            {Shape::drifting, "drifting"}});

inline std::ostream& operator<<(std::ostream& out, Shape shape) {
  return out << row_of(shapes, shape).name;
}
inline auto every_shape() {
  return testing::Values(Shape::normal, Shape::skewed, Shape::two_level, Shape::drifting);
}

inline constexpr std::array clock_steps_ns{32.0, 1024.0, 2048.0};
inline constexpr std::array process_spreads{0.003, 0.01, 0.02, 0.03};

class Chance {
 public:
  /// Not from <random>'s distributions, whose results differ between standard libraries.
  double uniform() { return (static_cast<double>(engine_()) + 0.5) / 0x1p32; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// In time order, with a mean of 0 and a standard deviation of 1.
  Samples draw(Shape shape, int count) {
    Samples all;
    const double phase = uniform();
    for (int index = 0; index < count; ++index) {
      switch (shape) {
        case Shape::normal:
          all.push_back(normal());
          break;
        case Shape::skewed:
          all.push_back(-std::log(uniform()) - 1);
          break;
        case Shape::two_level:
          // Three in ten are on the upper level.
          all.push_back(0.98 * (uniform() < 0.3 ? 0.7 : -0.3) / std::sqrt(0.21) + 0.2 * normal());
          break;
        case Shape::drifting:
          // A wave, with half of the variance, that goes round once in these samples.
          all.push_back(std::sin(2 * std::numbers::pi * (phase + 1.0 * index / count)) +
                        normal() / std::numbers::sqrt2);
      }
    }
    return all;
  }

  /// What a clock with this step reads, for work that starts at any moment.
  double read(double duration, double step) {
    return step * std::floor(duration / step + uniform());
  }

 private:
  std::mt19937 engine_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the seed is fixed on purpose.
};

/// The share of `trials` calls that return true.
double share_of(int trials, const auto& trial) {
  int hits = 0;
  for (int number = 0; number < trials; ++number) {
    hits += trial() ? 1 : 0;
  }
  return 1.0 * hits / trials;
}

inline bool covers(const Estimate& estimate, double truth) {
  return estimate.low <= truth && truth <= estimate.high;
}

}  // namespace gputime::test
