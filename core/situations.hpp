#pragma once

#include <array>
#include <chrono>
#include <span>

#include "core/record.hpp"

/// The data of `audit`, which tests somebody's timer on witnessed work.
namespace gputime::auditing {

/// The suite of an audit's checks, and the start of its experiments' ids.
inline constexpr std::string_view suite_name = "audit";

struct TimeUnit {
  /// In nanoseconds.
  double value;
  std::string_view name;
  std::string_view word;
};

inline constexpr auto time_units = std::to_array<TimeUnit>({
    {1e9, "s", "seconds"},
    {1e6, "ms", "milliseconds"},
    {1e3, "us", "microseconds"},
    {1, "ns", "nanoseconds"},
});

/// A kind of work that the timer is given.
enum class Situation : std::uint8_t {
  spin_1us,
  spin_3us,
  spin_10us,
  spin_30us,
  spin_100us,
  spin_300us,
  spin_1ms,
  spin_10ms,
  host_delay,
  gap,
  overlap,
  dependent_launch,
  joined_fork,
  unjoined_stream,
  other_thread,
  copy,
  memset,
  l2_read,
  slow_first_call,
  occasional_work,
  mixed_lengths,
  drift,
};

/// How long the host waits in `host_delay`, and the stream in `gap`.
inline constexpr Nanoseconds pause_length = 300us;
/// The kernel of the first call in `slow_first_call`.
inline constexpr Nanoseconds first_call_length = 10ms;
/// The kernels of successive calls. In `mixed_lengths` every statistic of them is far from the
/// rest.
inline constexpr auto occasional_lengths = std::to_array<Nanoseconds>({400us, 1us, 1us, 1us});
inline constexpr auto mixed_lengths = std::to_array<Nanoseconds>({100us, 200us, 900us});
/// The kernel of a call in `drift`. It grows with the square root of the call's number, so that the
/// drift shows in ten calls and in ten thousand.
[[nodiscard]] Nanoseconds drifted_length(std::uint32_t call);

struct SituationInfo {
  Situation value;
  /// For a row of the score card.
  std::string_view title;
  /// The length of its main kernel, or the mean over its calls. Zero if it is not made of spins.
  Nanoseconds length;
  /// How often a round calls the timer at least. Most timers repeat the work themselves.
  int least_trials = 1;
  std::string_view name = gputime::name(value);

  [[nodiscard]] constexpr bool is_plain() const { return value <= Situation::spin_10ms; }
};

// The rate has a tight bound, so its two spins need an interval. Work that differs from call to
// call starts once in each of its phases.
inline constexpr auto situations = std::to_array<SituationInfo>({
    {Situation::spin_1us, "kernel of 1 µs", 1us},
    {Situation::spin_3us, "kernel of 3 µs", 3us},
    {Situation::spin_10us, "kernel of 10 µs", 10us},
    {Situation::spin_30us, "kernel of 30 µs", 30us},
    {Situation::spin_100us, "kernel of 100 µs", 100us},
    {Situation::spin_300us, "kernel of 300 µs", 300us},
    {Situation::spin_1ms, "kernel of 1 ms", 1ms, fewest_slow_samples},
    {Situation::spin_10ms, "kernel of 10 ms", 10ms, fewest_slow_samples},
    {Situation::host_delay, "after 300 µs on the host", 20us},
    {Situation::gap, "two kernels and a gap", 200us},
    {Situation::overlap, "two kernels side by side", 200us},
    {Situation::dependent_launch, "dependent launch", 200us},
    {Situation::joined_fork, "side stream, joined", 200us},
    {Situation::unjoined_stream, "side stream, not joined", 200us},
    {Situation::other_thread, "from another thread", 200us},
    {Situation::copy, "copy", 0us},
    {Situation::memset, "memset", 0us},
    {Situation::l2_read, "read that fits in the L2", 0us},
    {Situation::slow_first_call, "first call takes 10 ms", 100us},
    {Situation::occasional_work, "400 µs in every 4th call", 100us, occasional_lengths.size()},
    {Situation::mixed_lengths, "100, 200, 900 µs in turn", 400us, mixed_lengths.size()},
    {Situation::drift, "each call a little slower", 100us},
});

[[nodiscard]] constexpr const SituationInfo& info_of(Situation situation) {
  return row_of(situations, situation);
}

/// The situations that a sound timer may miss by design.
inline constexpr std::array blind_spots{Situation::unjoined_stream, Situation::occasional_work};
[[nodiscard]] std::vector<std::string> names_of(std::span<const Situation> chosen);
[[nodiscard]] inline std::vector<std::string> blind_spot_names() { return names_of(blind_spots); }

/// A round's calls of the timer in one situation. A trial is one such call. Each series has a
/// sample for every trial in which the timer ran the work and answered with a finite number.
struct TimerTrials {
  Situation situation;
  Experiment experiment{Stage::bare, {suite_name, info_of(situation).name}};

  /// The answer is digits × 10^exponent, in the timer's unit. In nanoseconds, the answers of a
  /// timer with a wrong unit would be rounded away.
  Series digits = experiment.series("answer_digits", SampleRange::any);
  Series exponent = experiment.series("answer_exponent", SampleRange::any);
  /// For plain kernels: the host's time to launch an empty one and wait for it. Older records lack
  /// it.
  Count round_trip = experiment.count("round_trip_ns");
  /// How many executions of the work the timer caused. The other series summarise their witnesses.
  Series executions = experiment.series("executions");
  /// An execution's span is from its first kernel's start to its last one's end. This is the
  /// median.
  Series witness = experiment.witness();
  Series shortest = experiment.series("shortest_ns");
  Series mean = experiment.series("mean_ns");
  Series longest = experiment.series("longest_ns");
  /// The median of the kernels' durations added up.
  Series sum = experiment.series("sum_ns");
  /// The least time within a span in which a kernel ran, and in which none did.
  Series least_busy = experiment.series("least_busy_ns");
  Series least_idle = experiment.series("least_idle_ns");

  Count trials = experiment.count("trials");
  // Trials without a sample. The offenders describe them.
  Count raised = experiment.count("raised");
  Count not_finite = experiment.count("not_finite");
  Count not_run = experiment.count("not_run");
  /// Only for `l2_read`: the witness with a warm cache and with a flushed one.
  Count warm = experiment.count("warm_ns");
  Count cold = experiment.count("cold_ns");
};

/// Nothing if the id is not that of a `TimerTrials`.
[[nodiscard]] std::optional<Situation> situation_of(std::string_view experiment);

/// Throws InputError, which names the field and its choices.
void validate(const AuditSubject& timer);

}  // namespace gputime::auditing
