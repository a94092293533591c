#include "reports/document/charts/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "reports/document/charts/canvas.hpp"
#include "reports/document/escape.hpp"

namespace gputime {

Html histogram(const std::vector<Distribution>& distributions, double tail) {
  constexpr std::size_t bins = 40;
  constexpr double height = 96;
  Samples ends;
  for (const Distribution& each : distributions) {
    if (!each.samples.empty()) {
      ends.insert(ends.end(), {quantile(each.samples, tail), quantile(each.samples, 1 - tail)});
    }
  }
  std::ranges::sort(ends);
  const bool wide = !ends.empty() && ends.front() > 0 && ends.back() > 6 * ends.front();
  const Axis axis = Axis::covering(ends, wide ? Scale::log : Scale::linear, Unit::nanoseconds);
  std::vector<std::array<double, bins>> shares;
  double tallest = 0;
  for (const Distribution& each : distributions) {
    auto& share = shares.emplace_back();
    for (const double sample : each.samples) {
      double& bin =
          share.at(std::min(static_cast<std::size_t>(axis.place(sample) * bins), bins - 1));
      bin += 1 / static_cast<double>(each.samples.size());
      tallest = std::max(tallest, bin);
    }
  }
  Canvas canvas(height);
  canvas.x_axis(axis);
  for (std::size_t index = 0; index < distributions.size(); ++index) {
    const auto& [key, samples] = distributions[index];
    if (samples.empty()) {
      continue;
    }
    canvas.add_key(key);
    for (std::size_t bin = 0; bin < bins; ++bin) {
      if (const double share = shares[index].at(bin); share > 0) {
        // A lone outlier among thousands must still show.
        const double top = height - std::max(height * share / tallest, 3.0);
        const auto left = static_cast<double>(bin);
        canvas.box({left / bins, top}, {(left + 0.88) / bins, height}, "bin " + css_class(key));
      }
    }
    const double middle = axis.place(median(samples));
    canvas.line({middle, -4}, {middle, height}, "median " + css_class(key));
  }
  return canvas.framed("histogram");
}

Html log_log_plot(std::vector<Curve> curves, std::string_view x_title) {
  constexpr double height = 237;
  Samples xs;
  Samples ys;
  for (Curve& curve : curves) {
    std::ranges::sort(curve.points, {}, &Point::x);
    for (const Point& point : curve.points) {
      xs.push_back(point.x);
      ys.push_back(point.y);
    }
  }
  const Axis across = Axis::covering(xs, Scale::log, Unit::nanoseconds);
  const Axis up = Axis::covering(ys, Scale::log, Unit::nanoseconds);
  const auto spot = [&](const Point& point) {
    return Spot{across.place(point.x), height * (1 - up.place(point.y))};
  };
  Canvas canvas(height);
  canvas.x_axis(across, x_title);
  canvas.y_axis(up);
  for (const auto& [key, points] : curves) {
    canvas.add_key(key);
    for (std::size_t index = 1; index < points.size(); ++index) {
      canvas.line(spot(points[index - 1]), spot(points[index]), css_class(key));
    }
    for (const Point& point : points) {
      canvas.dot(spot(point), css_class(key),
                 fmt::format("{}, {}: {}", key.name, point.label, format_duration(point.y)));
    }
  }
  return canvas.framed("line chart on log scales");
}

Html dot_plot(const std::vector<Key>& keys, const std::vector<DotRow>& rows, Scale scale,
              Unit unit) {
  constexpr double row_height = 23;
  Samples all;
  for (const DotRow& row : rows) {
    for (const auto& value : row.values) {
      all.push_back(value.value_or(NAN));
    }
  }
  if (scale == Scale::linear) {
    all.push_back(0);
  }
  const Axis axis = Axis::covering(all, scale, unit);
  Canvas canvas(row_height * static_cast<double>(rows.size()));
  canvas.x_axis(axis);
  for (const Key& key : keys) {
    canvas.add_key(key);
  }
  // A few keys stand at different heights, so that equal values do not hide each other.
  const double stagger = keys.size() <= 3 ? 3 : 0;
  const double middle_key = (static_cast<double>(keys.size()) - 1) / 2;
  double y = row_height / 2;
  for (const DotRow& row : rows) {
    canvas.row_label(y, row.label);
    canvas.line({0, y}, {1, y}, "grid");
    if (keys.size() == 2 && row.values.at(0) && row.values.at(1)) {
      canvas.line({axis.place(row.values[0].value_or(0)), y},
                  {axis.place(row.values[1].value_or(0)), y}, "link");
    }
    for (std::size_t index = 0; index < keys.size(); ++index) {
      if (const auto& value = row.values.at(index)) {
        const double nudge = stagger * (static_cast<double>(index) - middle_key);
        canvas.dot(
            {axis.place(*value), y + nudge}, css_class(keys[index]),
            fmt::format("{}, {}: {}", row.label, keys[index].name, format_quantity(*value, unit)));
      }
    }
    y += row_height;
  }
  return canvas.framed("dot plot");
}

Html gauge(const Figure& figure, Tone tone) {
  // The bound stands at the same place in every gauge, so that a column of them reads at a glance.
  // The scale is linear from zero to the bound, and squeezes all that is beyond into the rest.
  const double mark = figure.side == Side::at_most ? 0.75 : 0.25;
  const double size = figure.bound == 0 ? 1 : std::abs(figure.bound);
  const auto place = [&](double value) {
    const double beyond = (value - figure.bound) / size;
    return beyond > 0 ? 1 - (1 - mark) / (1 + beyond / 2) : mark * std::max(1 + beyond, 0.0);
  };
  const bool upper = figure.side == Side::at_most;
  const std::string words =
      fmt::format("{}, {} {}", format_quantity(figure.estimate.value, figure.unit),
                  phrase(figure.side), format_quantity(figure.bound, figure.unit));
  Canvas canvas(16);
  canvas.box({0, 4}, {mark, 12}, upper ? "allowed" : "barred");
  canvas.box({mark, 4}, {1, 12}, upper ? "barred" : "allowed");
  canvas.line({mark, 1}, {mark, 15}, "bound");
  canvas.line({place(figure.estimate.low), 8}, {place(figure.estimate.high), 8}, "interval");
  canvas.dot({place(figure.estimate.value), 8}, name(tone), words);
  return canvas.bare(fmt::format("gauge {}", name(tone)), words);
}

Html tiles(const std::vector<Text>& items) {
  constexpr std::size_t most_large = 1000;
  std::string html =
      fmt::format(R"(<span class="tiles{}">)", items.size() > most_large ? " dense" : "");
  for (const Text& item : items) {
    html +=
        fmt::format(R"(<i class="{}" title="{}"></i>)", name(item.tone), escape_markup(item.text));
  }
  return {html + "</span>"};
}

}  // namespace gputime
