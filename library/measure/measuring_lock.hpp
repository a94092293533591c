#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

namespace gputime::own {

/// The right to measure. CUPTI allows one subscriber, and two measurements would disturb each
/// other.
///
/// The work's first call may measure too, as an autotuner does: no gate is held then, and CUPTI is
/// not attached. It may do so on another thread, as in `backward()`. Such a thread cannot be told
/// from an unrelated one, except that the work does not return while it waits.
class MeasuringLock {
 public:
  struct Patience {
    /// After this time in its first call, the work is taken to wait for the other thread.
    std::chrono::milliseconds first_call{1000};
    /// The same in a later call, where the other thread gets an error. Work may well be this slow.
    std::chrono::milliseconds later_call{30'000};
  };

  /// Waits until the lock is free. Throws std::invalid_argument within a later call of some work.
  explicit MeasuringLock(Patience patience);
  ~MeasuringLock();

  /// Every call of the user's code goes through one of these.
  void first_call(const std::function<void()>& work);
  template <typename Action>
  void later_call(const Action& work) {
    const UserCall call(*this, Place::later_call);
    work();
  }

 private:
  enum class Place : std::uint8_t { library, first_call, later_call };

  /// Marks the time in the user's code. It reads no clock, since the host's timers include it.
  class UserCall {
   public:
    UserCall(MeasuringLock& lock, Place place) : lock_(&lock) {
      ++lock.calls_;
      lock.place_ = place;
    }
    UserCall(const UserCall&) = delete;
    UserCall& operator=(const UserCall&) = delete;
    ~UserCall();

   private:
    MeasuringLock* lock_;
  };

  std::thread::id thread_ = std::this_thread::get_id();
  std::atomic<Place> place_ = Place::library;
  std::atomic<std::uint64_t> calls_ = 0;
  /// The call in which another thread has already waited long enough.
  std::uint64_t stalled_call_ = 0;
};

}  // namespace gputime::own
