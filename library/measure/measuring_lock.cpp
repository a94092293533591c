#include "library/measure/measuring_lock.hpp"

#include <condition_variable>
#include <mutex>
#include <stdexcept>
#include <vector>

namespace gputime::own {
namespace {

struct Holders {
  std::mutex mutex;
  std::condition_variable changed;
  /// The second, if there is one, measures within the first call of the other's work.
  std::vector<MeasuringLock*> locks;
};

Holders& holders() {
  static Holders all;
  return all;
}

}  // namespace

MeasuringLock::MeasuringLock(Patience patience) {
  using Clock = std::chrono::steady_clock;
  auto& [mutex, changed, locks] = holders();
  std::unique_lock guard{mutex};
  std::pair<const MeasuringLock*, std::uint64_t> watched;
  Clock::time_point since;
  while (!locks.empty()) {
    MeasuringLock& holder = *locks.back();
    const Place place = holder.place_;
    if (const std::pair<const MeasuringLock*, std::uint64_t> call{&holder, holder.calls_};
        call != watched) {
      watched = call;
      since = Clock::now();
    }
    const bool may_nest = place == Place::first_call && locks.size() == 1;
    if (Clock::now() - since > (may_nest ? patience.first_call : patience.later_call)) {
      holder.stalled_call_ = watched.second;
    }
    if (place != Place::library &&
        (holder.thread_ == thread_ || holder.stalled_call_ == watched.second)) {
      if (may_nest) {
        break;
      }
      throw std::invalid_argument(
          "gputime: the work or its set-up calls measure or rank, which only the work's first call "
          "may do");
    }
    changed.wait_for(guard, patience.first_call / 10);
  }
  locks.push_back(this);
}

MeasuringLock::~MeasuringLock() {
  const std::scoped_lock guard{holders().mutex};
  std::erase(holders().locks, this);
  holders().changed.notify_all();
}

void MeasuringLock::first_call(const std::function<void()>& work) {
  const UserCall call(*this, Place::first_call);
  work();
}

MeasuringLock::UserCall::~UserCall() {
  if (lock_->place_.exchange(Place::library) == Place::first_call) {
    // An unrelated thread may have been let in.
    std::unique_lock guard{holders().mutex};
    holders().changed.wait(guard, [&] { return holders().locks.back() == lock_; });
  }
}

}  // namespace gputime::own
