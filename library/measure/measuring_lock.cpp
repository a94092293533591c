#include "library/measure/measuring_lock.hpp"

#include <condition_variable>
#include <mutex>
#include <stdexcept>
#include <vector>

namespace gputime::own {
namespace {

std::mutex holders_mutex;
std::condition_variable holders_changed;
/// The second, if there is one, measures within the first call of the other's work.
std::vector<MeasuringLock*> holders;

}  // namespace

MeasuringLock::MeasuringLock(Patience patience) {
  using Clock = std::chrono::steady_clock;
  std::unique_lock guard{holders_mutex};
  std::pair<const MeasuringLock*, std::uint64_t> watched;
  Clock::time_point since;
  while (!holders.empty()) {
    MeasuringLock& holder = *holders.back();
    const Place place = holder.place_;
    if (const std::pair<const MeasuringLock*, std::uint64_t> call{&holder, holder.calls_};
        call != watched) {
      watched = call;
      since = Clock::now();
    }
    const bool may_nest = place == Place::first_call && holders.size() == 1;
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
    holders_changed.wait_for(guard, patience.first_call / 10);
  }
  holders.push_back(this);
}

MeasuringLock::~MeasuringLock() {
  const std::scoped_lock guard{holders_mutex};
  std::erase(holders, this);
  holders_changed.notify_all();
}

void MeasuringLock::first_call(const std::function<void()>& work) {
  const UserCall call(*this, Place::first_call);
  work();
}

MeasuringLock::UserCall::~UserCall() {
  if (lock_->place_.exchange(Place::library) == Place::first_call) {
    // An unrelated thread may have been let in.
    std::unique_lock guard{holders_mutex};
    holders_changed.wait(guard, [&] { return holders.back() == lock_; });
  }
}

}  // namespace gputime::own
