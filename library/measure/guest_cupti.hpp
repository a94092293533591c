#pragma once

/// The care that CUPTI needs in a user's process, which nothing can replace if it hangs or crashes.
namespace gputime::own {

/// Throws Unsupported if tracing could hang the process, or would give wrong times.
void require_safe_cupti();

/// Detaches CUPTI when the measurement ends, even with an exception. It does so only a few times in
/// a process, because detaching leaks memory.
struct Detachment {
  Detachment() = default;
  Detachment(const Detachment&) = delete;
  Detachment& operator=(const Detachment&) = delete;
  ~Detachment();
};

}  // namespace gputime::own
