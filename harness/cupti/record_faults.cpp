#include "harness/cupti/record_faults.hpp"

#include <utility>

#include "kernels/cuda/injection.hpp"

namespace gputime::cupti {

using namespace std::chrono_literals;

void RecordFaults::pass_on(Activity activity, std::vector<Activity>& delivered) {
  int copies = 1;
  if (injection::active() && activity.is_gpu_work()) {
    copies = bend_work(activity);
  } else if (injection::active() && activity.kind >= Activity::Kind::range_start) {
    copies = bend_marker(activity);
  }
  delivered.insert(delivered.end(), copies, activity);
}

int RecordFaults::bend_work(Activity& work) {
  // Records of one graph launch share an id, so "the one before" is the last that differs.
  if (work.correlation != latest_correlation_) {
    earlier_correlation_ = std::exchange(latest_correlation_, work.correlation);
  }
  // Early in each thousand, so that a short trace has one too.
  const bool chosen = ++work_seen_ % 1000 == 50;
  work.start = injection::bend(Clock::cupti, work.start);
  work.end = injection::bend(Clock::cupti, work.end);
  if (injected(Fault::padded_records)) {
    work.end += 150us;
  } else if (injected(Fault::skewed_clocks)) {
    work.start += injection::skew;
    work.end += injection::skew;
  } else if ((chosen && injected(Fault::zero_record)) ||
             (work_seen_ > 1'000'000 && injected(Fault::corrupt_after_million))) {
    work.start = work.end = 0ns;
  } else if (chosen && injected(Fault::reversed_record)) {
    std::swap(work.start, work.end);
  } else if (chosen && injected(Fault::misattributed_record)) {
    work.correlation = earlier_correlation_;
  } else if (chosen && injected(Fault::doubled_record)) {
    return 2;
  }
  return chosen && injected(Fault::lost_record) ? 0 : 1;
}

int RecordFaults::bend_marker(Activity& marker) {
  if (injected(Fault::shifted_ranges)) {
    marker.start = marker.end += 20us;
  }
  const bool chosen = marker.kind == Activity::Kind::range_end && ++range_ends_seen_ % 100 == 0;
  return chosen && injected(Fault::unclosed_range) ? 0 : 1;
}

}  // namespace gputime::cupti
