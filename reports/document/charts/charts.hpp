#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/verdict.hpp"
#include "reports/document/charts/axis.hpp"
#include "reports/document/document.hpp"

/// Inline SVG. Widths are percentages, so a chart fills any screen and its text keeps its size.
namespace gputime {

/// One entry of a legend.
struct Key {
  std::string name;
  /// 0 grey, 1 orange, 2 pink, 3 blue, 4 green, 5 violet.
  int colour = 0;
};

struct Distribution {
  Key key;
  Samples samples;
};

/// Durations, overlaid on the same bins, each scaled to its own count, with a dashed line at each
/// median. The outer share `tail` goes in the end bins, so that one stall does not squash the rest.
[[nodiscard]] Html histogram(const std::vector<Distribution>& distributions, double tail = 0.01);

struct Point {
  double x = 0;
  double y = 0;
  std::string label;
};

struct Curve {
  Key key;
  std::vector<Point> points;
};

/// Durations against durations, both on log scales.
[[nodiscard]] Html log_log_plot(std::vector<Curve> curves, std::string_view x_title);

struct DotRow {
  std::string label;
  /// One for each key.
  std::vector<std::optional<double>> values;
};

/// A few values for each row, on one scale.
[[nodiscard]] Html dot_plot(const std::vector<Key>& keys, const std::vector<DotRow>& rows,
                            Scale scale, Unit unit = Unit::nanoseconds);

/// A figure and its interval against its bound, one line high.
[[nodiscard]] Html gauge(const Figure& figure, Tone tone);

/// A small square for each text, in its tone, with the text as its tooltip.
[[nodiscard]] Html tiles(const std::vector<Text>& items);

}  // namespace gputime
