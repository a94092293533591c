#pragma once

#include <cmath>
#include <span>

#include "core/statistics.hpp"

/// The interval of a difference between two groups of processes.
///
/// A process gives one figure, and the model is about its logarithm, so every spread is a share.
/// The figure varies for three reasons:
///
///  - the spread between processes that is known of the GPU's family;
///  - the drift that all processes of one sitting share, which more of them do not average out;
///  - a further spread of this machine, which only the processes at hand can show.
///
/// The first two are known, so they get the normal quantile. The third gets Student's t. With two
/// processes a side that is 9.9, and with one it is infinite. So the further spread is taken to be
/// at most `widest_spread`, unless the processes differ by more than that explains.
namespace gputime {

inline constexpr double widest_spread = 0.03;

/// Some processes' figures. By default, a figure that is exactly zero.
struct Group {
  /// Around the mean without the highest and the lowest fifth.
  [[nodiscard]] static Group trimmed(const Samples& figures);
  /// Around the median, for a group in which up to half may be outliers.
  [[nodiscard]] static Group robust(Samples figures);

  /// A sum of squared deviations, and its degrees of freedom.
  struct Squares {
    double sum = 0;
    double freedom = 0;

    Squares operator+(const Squares& other) const {
      return {sum + other.sum, freedom + other.freedom};
    }
    [[nodiscard]] double variance() const { return freedom > 0 ? sum / freedom : 0; }
  };

  double centre = 0;
  /// The centre's variance, in units of one process's.
  double variance = 0;
  /// The lowest figure that was kept.
  double least = 0;
  Squares all;
  /// With the figures that were left out moved to the nearest kept one.
  Squares inner;
};

/// How much more some processes differ than is known, as variances. Either may be negative.
struct Scatter {
  double overall = 0;
  /// Among the processes of one run. A run that is slower as a whole adds nothing to this.
  double within_runs = 0;
  double freedom = 0;
  /// The inverse of the known variance: a steady cost shows a further spread best.
  double weight = 0;

  /// Of several costs in the same processes, which may all move together.
  [[nodiscard]] static Scatter of_costs(std::span<const Scatter> each);
  /// Of different processes, such as those of several GPUs.
  [[nodiscard]] static Scatter of_gpus(std::span<const Scatter> each);
};

/// What is known of one comparison apart from its figures.
struct Noise {
  double spread = 0;
  double drift = 0;
  /// How many comparisons share the error rate.
  double tests = 1;
  /// The share of the further spread that is taken to be drift.
  double drifting_share = 0;
  /// A larger rise is never put down to noise.
  double most_excused = HUGE_VAL;
  /// What this GPU shows, and what all GPUs like it show together. Without the first, the
  /// processes of the two groups are all the evidence there is.
  Scatter of_gpu;
  Scatter of_fleet;

  /// The reach of the interval of a difference between two groups.
  [[nodiscard]] double margin(const Group& before, const Group& after) const;

  /// How far noise alone may move a difference of this `Group::variance`, if the spread were
  /// certain. It counts a further spread only as far as both sides show it, so one side's slow
  /// process excuses nothing.
  [[nodiscard]] double usual_margin(const Group& before, const Group& after, double variance) const;
};

}  // namespace gputime
