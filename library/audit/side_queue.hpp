#pragma once

#include <algorithm>
#include <utility>

#include "core/record.hpp"

namespace gputime::auditing {

/// Keeps a stream that nobody waits for from filling its queue of about a thousand launches. Once
/// that is full, each launch waits for a kernel, and a blind timer seems to see the stream.
///
/// While the stream is far behind, the work of several calls becomes one longer kernel. A timer
/// that waits after each call never sees that.
class SideQueue {
 public:
  /// How long a kernel this call must launch. Zero for none.
  [[nodiscard]] Nanoseconds kernel_for_call(Nanoseconds length, Nanoseconds now) {
    // Beyond the first 256 kernels, the queue grows by 64 each time the backlog grows by a factor
    // of e. What is still owed at the end is under 2% of the work.
    constexpr int plain_kernels = 256;
    constexpr int kernels_in_backlog = 64;
    const Nanoseconds backlog = std::max(busy_until_ - now, Nanoseconds{});
    owed_ += length;
    if (backlog > plain_kernels * length && owed_ < backlog / kernels_in_backlog) {
      return {};
    }
    busy_until_ = now + backlog + owed_;
    return std::exchange(owed_, {});
  }

 private:
  Nanoseconds busy_until_{};
  Nanoseconds owed_{};
};

}  // namespace gputime::auditing
