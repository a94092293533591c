#pragma once

#include <optional>

#include "suites/timer_answers.hpp"

namespace gputime::auditing {

/// What a timer reads where kernels leave a gap or overlap.
enum class SpanOrSum : std::uint8_t { span, sum, serialised };
/// How a timer makes one answer of calls that differ.
enum class CallSummary : std::uint8_t { minimum, median, mean, maximum, one_call };
/// Which calls an answer is like, when each call is slower than the one before.
enum class DriftPeriod : std::uint8_t { early, middle, late };

/// The ways in which sound timers differ. Each is absent if the answers do not show it.
struct TimerHabits {
  /// The reading minus the witness, for a kernel of 100 µs.
  std::optional<double> offset_ns;
  /// As a share; negative if the timer reads short.
  std::optional<double> rate_error;
  /// The step of which every answer is a multiple. A timer that averages has none.
  std::optional<double> resolution_ns;
  /// The shortest plain kernel from which on every one reads within `accurate_share`.
  std::optional<double> accurate_from_ns;
  std::optional<bool> includes_host_delay;
  std::optional<SpanOrSum> with_gap;
  std::optional<SpanOrSum> with_overlap;
  std::optional<SpanOrSum> with_dependent_launch;
  std::optional<bool> cold_cache;
  std::optional<bool> includes_first_call;
  std::optional<CallSummary> summary;
  std::optional<DriftPeriod> under_drift;

  static constexpr double accurate_share = 0.05;
};

/// Throws std::domain_error if the samples are malformed.
[[nodiscard]] TimerHabits habits_of(const Evidence& evidence);

}  // namespace gputime::auditing
