#include "trace/analysis/account/account.hpp"

namespace gputime::trace {

PartTimes TimeAccount::within(TimeInterval interval) const {
  PartTimes times;
  each_within(interval, [&](const AccountEntry& entry, const TimeInterval& time) {
    times[entry.part] += time.length();
  });
  return times;
}

TimeInterval TimeAccount::extent() const {
  return entries.empty() ? TimeInterval{} : TimeInterval{entries.front().end, entries.back().end};
}

}  // namespace gputime::trace
