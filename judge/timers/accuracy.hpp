#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "judge/timers/rating.hpp"

/// How far each method reads from a kernel's own time. Durations are in nanoseconds.
namespace gputime::accuracy {

/// Short kernels of one thread, a long one after which the host is slow, and one on the whole GPU.
inline constexpr auto kernels = std::to_array<std::string_view>(
    {"spin_1us", "spin_10us", "spin_100us", "spin_1ms", "fill_direct"});

/// The checks that measure all that `assess` needs.
[[nodiscard]] std::vector<std::string> selection();

struct Errors {
  /// The median excess over the witness, on the spins of up to 100 µs.
  double offset = 0;
  /// 19 readings in 20 lie this near to their kernel's median excess.
  double spread = 0;
  /// The largest of the kernels' median excesses.
  double worst_offset = 0;
  /// Against the host's raw clock, as a share. Positive if it runs fast.
  double rate = 0;
  double resolution = 0;

  /// What a raw reading of a kernel of this duration may be off by.
  [[nodiscard]] double bound_at(double duration) const;
  /// The shortest kernel whose `bound_at` is within that share of it. Infinite if there is none.
  [[nodiscard]] double shortest_within(double share) const;
};

struct Assessment {
  TimerRating rating;
  /// Nothing where a measurement is missing, or for `host`, which does not time the kernel.
  std::optional<Errors> errors;

  /// Whether its checks pass and its errors are known.
  [[nodiscard]] bool usable() const { return errors && rating.standing == Standing::sound; }
};

/// One for each method, the most accurate first. The fleet must have one record.
[[nodiscard]] std::vector<Assessment> assess(const Fleet& fleet);

/// Which method to use for a kernel of `duration`, with a raw reading within `share` of it.
struct Question {
  double duration = 0;
  double share = 0.05;
};

/// The usable methods that are good enough, the most accurate first.
[[nodiscard]] std::vector<Method> good_enough(const std::vector<Assessment>& assessments,
                                              const Question& question);

}  // namespace gputime::accuracy
