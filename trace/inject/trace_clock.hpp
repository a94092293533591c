#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "harness/cupti/loader.hpp"

namespace gputime::trace {

/// The time of a traced process, in nanoseconds since its origin. It is thread-safe. It runs on the
/// host's clock until CUDA starts, because CUPTI must not be called before a fork.
class TraceClock {
 public:
  /// The origin by the wall clock, which all processes share.
  [[nodiscard]] std::int64_t origin() const { return host_origin_.count(); }
  /// Throws if CUPTI fails.
  [[nodiscard]] std::int64_t now() const {
    return (follows_cupti_ ? cupti::now() - cupti_origin_ : wall_now() - host_origin_).count();
  }

  /// Goes on by CUPTI's clock, and returns the origin by that clock.
  std::chrono::nanoseconds follow_cupti() {
    const std::chrono::nanoseconds stamp = cupti::now();
    cupti_origin_ = stamp - (wall_now() - host_origin_);
    follows_cupti_ = true;
    return cupti_origin_;
  }
  void leave_cupti() { follows_cupti_ = false; }

 private:
  static std::chrono::nanoseconds wall_now() {
    return std::chrono::system_clock::now().time_since_epoch();
  }

  std::chrono::nanoseconds host_origin_ = wall_now();
  std::chrono::nanoseconds cupti_origin_{};
  std::atomic<bool> follows_cupti_ = false;
};

}  // namespace gputime::trace
