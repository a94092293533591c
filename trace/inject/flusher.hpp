#pragma once

#include <functional>
#include <future>
#include <mutex>

namespace gputime::trace {

/// The thread that flushes CUPTI's records. The program waits for this thread only for a limited
/// time, because a flush may need a lock that the waiting thread holds. That happens when a signal
/// handler calls exit from within the driver. A flusher that has started must never be destroyed.
class Flusher {
 public:
  /// Calls `periodic` repeatedly until `finish` is called, and then calls `last` once. Neither may
  /// throw.
  void start(std::function<void()> periodic, std::function<void()> last);
  /// May be called only once. Returns when `last` has run, or after a timeout.
  void finish();

  /// No flush starts while the returned lock is held. If a running flush does not end in time, the
  /// returned lock does not own the mutex.
  [[nodiscard]] std::unique_lock<std::timed_mutex> block_flushes();

 private:
  std::timed_mutex flushing_;
  std::promise<void> finishing_;
  std::promise<void> finished_;
};

}  // namespace gputime::trace
