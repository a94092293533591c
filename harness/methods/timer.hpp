#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "harness/methods/gate.hpp"
#include "record/method_info.hpp"

namespace gputime {

/// Queues the work to be timed.
using Launch = std::function<void()>;

/// One timing method, on one stream.
class Timer {
 public:
  Timer() = default;
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  virtual ~Timer() = default;

  /// Takes one sample. Returns with the stream idle.
  virtual void time(const Launch& launch) = 0;
  /// One reading for each sample, in order. Call it once, at the end, when CUPTI has its records.
  [[nodiscard]] virtual std::vector<Nanoseconds> finish() = 0;
  /// After `finish`: the most kernels, copies and memsets in one sample. 0 if the method cannot
  /// tell.
  [[nodiscard]] virtual std::size_t most_parts() const { return 0; }
};

struct TimerSetup {
  cudaStream_t stream;
  Gate* gate;
  /// How many kernels a launch runs, if that is known: CUPTI must then give a record of each.
  /// Otherwise CUPTI's readings span all kernels, copies and memsets that it sees.
  std::optional<unsigned> kernels;
};

[[nodiscard]] std::unique_ptr<Timer> make_timer(Method method, const TimerSetup& setup);

[[nodiscard]] std::unique_ptr<Timer> make_host_timer(const TimerSetup& setup, bool synced);
[[nodiscard]] std::unique_ptr<Timer> make_event_timer(const TimerSetup& setup, bool gated);
[[nodiscard]] std::unique_ptr<Timer> make_cupti_timer(const TimerSetup& setup, bool serial);

}  // namespace gputime
