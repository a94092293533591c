#include "trace/inject/flusher.hpp"

#include <chrono>
#include <thread>

namespace gputime::trace {
namespace {

using namespace std::chrono_literals;

/// The time between flushes. A crash loses the records of this period, and any buffer that is still
/// waiting for a running kernel.
constexpr auto period = 250ms;
/// A flush writes the records of about one period, which normally takes less than one period.
constexpr auto timeout_at_fork = 4 * period;
/// This timeout is longer, because giving up at exit loses records.
constexpr auto timeout_at_exit = 20 * period;

}  // namespace

void Flusher::start(std::function<void()> periodic, std::function<void()> last) {
  std::thread{[this, periodic = std::move(periodic), last = std::move(last)] {
    const std::future<void> finishing = finishing_.get_future();
    while (finishing.wait_for(period) == std::future_status::timeout) {
      const std::scoped_lock lock{flushing_};
      periodic();
    }
    last();
    finished_.set_value();
  }}.detach();
}

void Flusher::finish() {
  const std::future<void> finished = finished_.get_future();
  finishing_.set_value();
  finished.wait_for(timeout_at_exit);
}

std::unique_lock<std::timed_mutex> Flusher::block_flushes() { return {flushing_, timeout_at_fork}; }

}  // namespace gputime::trace
