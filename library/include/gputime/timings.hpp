#pragma once

// What gputime::measure returns. C++17.

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "gputime/method.hpp"

namespace gputime {

struct Record;

using Microseconds = std::chrono::duration<double, std::micro>;

/// The state of the L2 cache when a sample starts.
enum class Cache : std::uint8_t { warm, flushed };

/// How hard the GPU is driven between samples. Under a power cap that decides its clock.
enum class Regime : std::uint8_t {
  burst,      ///< The GPU rests between samples, and keeps its highest clock.
  sustained,  ///< The work runs back to back until the clock has settled, and between samples.
};

/// Work has two times.
enum class Time : std::uint8_t {
  gpu,   ///< What the GPU needs if the host never keeps it waiting.
  loop,  ///< What a call costs in a back-to-back loop, the host included.
};

/// The GPU's time, from the work's first instruction until its stores have landed. It has the gaps
/// that the GPU leaves between queued kernels, and none that the host causes.
struct Calibrated {
  /// The mean of the samples near the median, or of all if the calls differ, minus `offset`. Never
  /// negative.
  Microseconds time{};
  /// Plus or minus, at 99% confidence.
  Microseconds uncertainty{};
  /// The method's error on reference kernels, at the same SM clock.
  Microseconds offset{};

  /// If this is false, all that is known is that the work takes under `time + uncertainty`.
  [[nodiscard]] bool resolved() const { return time > uncertainty; }
};

/// One call in a back-to-back loop, with whatever the loop leaves in the caches. With a set-up the
/// calls cannot overlap, and this is from a call's start until the GPU has finished it.
struct Loop {
  /// The mean of all calls.
  Microseconds time{};
  /// Plus or minus, at 99% confidence.
  Microseconds uncertainty{};
  /// Whether the GPU waits for the host for a real share of that time.
  bool host_bound = false;
  /// Each is the mean of `calls` calls in a row.
  std::vector<Microseconds> samples;
  int calls = 1;
};

/// One method's readings. All are raw but `calibrated`.
struct Timing {
  Method method = Method::host;
  /// Why there are no samples. gputime never substitutes another method.
  std::string problem;
  /// The method's first reading, which is not among the samples.
  Microseconds first{};
  std::vector<Microseconds> samples;
  Microseconds min{};
  Microseconds median{};
  Microseconds mean{};
  Microseconds deviation{};
  Microseconds max{};
  /// A distribution-free 99% interval for the median.
  Microseconds low{};
  Microseconds high{};
  /// Whether the interval became as tight as was asked for.
  bool converged = false;
  /// Absent where the method does not see the work, as `host` never does.
  std::optional<Calibrated> calibrated;

  [[nodiscard]] bool measured() const { return !samples.empty(); }
};

/// Something that changes what the readings mean.
struct Notice {
  /// Later releases may add kinds.
  enum class Kind : std::uint8_t {
    synchronizes,
    launches_nothing,
    other_stream,
    several_kernels,
    not_inspected,
    gpu_shared,
    unsteady,
    methods_disagree,
    launch_failed,
    does_less_later,
    calls_differ,
    host_bound,
    clock_moved,
    low_clock,
    draws_power,
    cached_stores,
    profiler_attached,
  };

  Kind kind = Kind::synchronizes;
  std::string message;
};

struct Timings {
  std::string name;
  Cache cache = Cache::warm;
  /// The very first call with a sync, by the host's clock. It pays for loading the code.
  Microseconds first_call{};
  /// One for each method that was asked for.
  std::vector<Timing> methods;
  /// The method with the most trustworthy calibrated time, if any method has one.
  std::optional<Method> best;
  std::vector<Notice> notices;
  /// The raw data, for `save`.
  std::shared_ptr<const Record> record;
  Regime regime = Regime::burst;
  /// The median over the best method's samples. Older records lack it.
  std::optional<double> sm_clock_mhz;
  /// Present if the options gave the amount, and the best calibrated time is resolved.
  std::optional<double> bytes_per_s;
  std::optional<double> operations_per_s;
  /// Absent if it was not asked for, and in older records.
  std::optional<Loop> loop;
  /// The mean SM clock within one call. It is below `sm_clock_mhz` if the work draws much power.
  std::optional<double> work_clock_mhz;

  /// Throws std::out_of_range unless the method was asked for.
  [[nodiscard]] const Timing& operator[](Method method) const {
    for (const Timing& timing : methods) {
      if (timing.method == method) {
        return timing;
      }
    }
    throw std::out_of_range("gputime: that method was not asked for");
  }

  /// The calibrated time of the best method.
  [[nodiscard]] std::optional<Calibrated> calibrated() const {
    return best ? (*this)[*best].calibrated : std::nullopt;
  }

  [[nodiscard]] bool noticed(Notice::Kind kind) const {
    bool found = false;
    for (const Notice& notice : notices) {
      found = found || notice.kind == kind;
    }
    return found;
  }
};

}  // namespace gputime
