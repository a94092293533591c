#pragma once

#include <functional>
#include <future>
#include <mutex>

namespace gputime::trace {

/// The thread that flushes. The program waits for it only for a limited time: a flush may need a
/// lock that the waiting thread holds, as when a signal handler calls exit from within the driver.
/// Once started it must never be destroyed.
class Flusher {
 public:
  /// Calls `periodic` until `finish`, and then `last`. Neither may throw.
  void start(std::function<void()> periodic, std::function<void()> last);
  /// Call it once. Returns when `last` has run, or has taken too long.
  void finish();

  /// Keeps flushes from starting while the lock is held. It holds nothing if one seems stuck.
  [[nodiscard]] std::unique_lock<std::timed_mutex> block_flushes();

 private:
  std::timed_mutex flushing_;
  std::promise<void> finishing_;
  std::promise<void> finished_;
};

}  // namespace gputime::trace
