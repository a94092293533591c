#include "core/comparison.hpp"

#include <algorithm>

namespace gputime {
namespace {

Group group_of(const Figures& side, const std::vector<Estimate>& run) {
  return Group::trimmed(
      each_of(run, [&](const Estimate& each) { return side.log_of(each.value); }));
}

/// The known spread includes the usual sampling error. A figure with few or two-level samples can
/// have a larger one.
double spread_at_least(double known, const Figures& before, const Figures& after) {
  Samples errors;
  for (const Figures* side : {&before, &after}) {
    for (const std::vector<Estimate>& run : side->runs) {
      for (const Estimate& each : run) {
        // The clock's steps are allowed for apart from this.
        const double width = side->log_of(std::max(each.low, each.high - 2 * side->resolution)) -
                             side->log_of(each.low);
        errors.push_back(width / 2 / critical_value(HUGE_VAL));
      }
    }
  }
  const Trimmed typical(each_of(errors, [](double error) { return error * error; }));
  return std::max(known, std::sqrt(typical.mean));
}

}  // namespace

Change classify(const Estimate& rise, double threshold, double noise) {
  if (std::abs(rise.value) > threshold && magnitude(rise).low > 0) {
    return rise.value > 0 ? Change::slower : Change::faster;
  }
  return magnitude(rise).high <= threshold || std::abs(rise.value) <= noise ? Change::same
                                                                            : Change::unclear;
}

Samples Figures::logs() const {
  Samples all;
  for (const std::vector<Estimate>& run : runs) {
    for (const Estimate& each : run) {
      all.push_back(log_of(each.value));
    }
  }
  return all;
}

Scatter scatter_of(const Figures& before, const Figures& after, double spread) {
  Group::Squares all;
  Group::Squares within;
  for (const Figures* side : {&before, &after}) {
    all = all + Group::trimmed(side->logs()).all;
    for (const std::vector<Estimate>& run : side->runs) {
      within = within + group_of(*side, run).all;
    }
  }
  const double known = spread * spread;
  return {all.variance() - known, within.variance() - known, all.freedom, 1 / known};
}

Difference compare(const Group& before, const Group& after, const Noise& noise,
                   const Threshold& threshold, double scale_ns, double resolution) {
  Difference found{.rise = Estimate::around(after.centre - before.centre,
                                            noise.margin(before, after) + resolution),
                   .threshold = std::log1p(threshold.at(scale_ns) / scale_ns),
                   .variance = before.variance + after.variance,
                   .resolution = resolution};
  found.verdict =
      classify(found.rise, found.threshold,
               std::max(found.threshold,
                        std::min(noise.usual_margin(before, after, found.variance) + resolution,
                                 noise.most_excused)));
  found.may_be_slower = found.verdict <= Change::unclear && found.rise.value > 0;
  return found;
}

Difference compare(const Figures& before, const Figures& after, Noise noise,
                   const Threshold& threshold, double scale_ns) {
  const Group old_side = Group::trimmed(before.logs());
  const Group new_side = Group::trimmed(after.logs());
  const double resolution = std::log1p(before.resolution / std::exp(old_side.centre)) +
                            std::log1p(after.resolution / std::exp(new_side.centre));
  noise.spread = spread_at_least(noise.spread, before, after);
  // On Hopper the drift between sittings is from half the spread to twice it. So a machine whose
  // processes differ more is taken to drift more.
  noise.drifting_share = 0.7;
  Difference found = compare(old_side, new_side, noise, threshold, scale_ns, resolution);

  noise.tests *= static_cast<double>(after.runs.size());
  const bool has_slow_run = std::ranges::any_of(after.runs, [&](const std::vector<Estimate>& run) {
    const Group own = group_of(after, run);
    return own.centre - old_side.least >
           found.threshold + resolution + noise.usual_margin(old_side, new_side, 1 + own.variance);
  });
  if (has_slow_run && !found.may_be_slower) {
    found.verdict = Change::unclear;
    found.may_be_slower = true;
  }
  return found;
}

}  // namespace gputime
