#include "core/process_model.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gputime {
namespace {

double root_of(double variance) { return std::sqrt(std::max(variance, 0.0)); }

/// The part of a deviation that a true variance of `expected` would hardly give by chance.
double deviation_beyond(const Group::Squares& squares, double expected) {
  return squares.freedom > 0
             ? root_of(squares.variance() - variance_allowance(squares.freedom) * expected)
             : 0;
}

}  // namespace

Group Group::trimmed(const Samples& figures) {
  const Trimmed inner(figures);
  const auto freedom = static_cast<double>(figures.size() - 1);
  return {.centre = inner.mean,
          .variance = 1 / inner.kept,
          .least = inner.least,
          .all = {std::pow(summarise(figures).deviation, 2) * freedom, freedom},
          .inner = {inner.squares, inner.kept - 1}};
}

Group Group::robust(Samples figures) {
  // For normal figures: the standard deviation in median absolute deviations, and the share of the
  // degrees of freedom that such an estimate is worth.
  constexpr double deviation_per_mad = 1.4826;
  constexpr double efficiency = 0.37;
  const auto count = static_cast<double>(figures.size());
  const double centre = median(figures);
  for (double& figure : figures) {
    figure = std::abs(figure - centre);
  }
  const double freedom = efficiency * (count - 1);
  const Squares squares{std::pow(deviation_per_mad * median(figures), 2) * freedom, freedom};
  return {centre, std::numbers::pi / 2 / count, centre, squares, squares};
}

Scatter Scatter::of_costs(std::span<const Scatter> each) {
  Scatter joint;
  for (const Scatter& one : each) {
    joint.weight += one.weight;
    joint.overall += (one.overall - joint.overall) * one.weight / joint.weight;
    joint.within_runs += (one.within_runs - joint.within_runs) * one.weight / joint.weight;
    joint.freedom = std::max(joint.freedom, one.freedom);
  }
  return joint;
}

Scatter Scatter::of_gpus(std::span<const Scatter> each) {
  Scatter joint = of_costs(each);
  joint.freedom = 0;
  for (const Scatter& one : each) {
    joint.freedom += one.freedom;
  }
  return joint;
}

double Noise::margin(const Group& before, const Group& after) const {
  const double normal = critical_value(HUGE_VAL, tests);
  const auto reach = [&](double deviation, double freedom, double among = 1) {
    return deviation > 0 ? deviation * std::max(critical_value(freedom, among), normal) : 0;
  };
  const Group::Squares all = before.all + after.all;
  const Group::Squares inner = before.inner + after.inner;
  // The costs of one GPU count as two tests, those that follow its clock and the rest. Costs that
  // do not move together show their scatter more surely than its degrees of freedom say.
  double shown = std::max({reach(deviation_beyond(all, spread * spread), all.freedom),
                           reach(root_of(of_gpu.overall), of_gpu.freedom, 2),
                           reach(root_of(of_fleet.overall), of_fleet.freedom, tests)});
  double drifting = normal * root_of(std::max(of_gpu.overall, of_fleet.overall));
  if (of_gpu.freedom == 0) {
    // Two processes a side may agree only because each side met one of two levels.
    drifting = all.freedom < 3 ? HUGE_VAL : reach(root_of(all.variance()), all.freedom, tests);
    shown = root_of(drifting * drifting - std::pow(normal * spread, 2));
  }
  const double beyond_widest = reach(
      deviation_beyond(inner, spread * spread + widest_spread * widest_spread), inner.freedom);
  const double further = std::hypot(std::min(shown, normal * widest_spread), beyond_widest);
  return std::hypot(
      std::hypot(normal * spread, further) * std::sqrt(before.variance + after.variance),
      normal * drift, drifting_share * std::min(drifting, normal * widest_spread));
}

double Noise::usual_margin(const Group& before, const Group& after, double variance) const {
  // By chance one side's two processes can agree closely. Four times in five, the other side's
  // differ by under three times as much.
  constexpr double luck = 3;
  const double steadier =
      root_of(std::min(before.all.variance(), after.all.variance()) - spread * spread);
  const double shown =
      std::min(root_of((before.all + after.all).variance() - spread * spread), luck * steadier);
  const double further = std::min(std::max(shown, root_of(of_fleet.within_runs)), widest_spread);
  return critical_value(HUGE_VAL, tests) *
         std::hypot(std::hypot(spread, further) * std::sqrt(variance), drift);
}

}  // namespace gputime
