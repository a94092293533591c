#include "trace/analysis/profile.hpp"

namespace gputime::trace {
namespace {

/// A shorter call did not wait: even synchronizing with an idle GPU takes a few microseconds.
constexpr TraceTime shortest_wait = 20us;
/// The approximate error with which CUPTI maps the GPU's clock onto the host's.
constexpr TraceTime clock_skew = 10us;
/// Queued work starts within this time after the work that blocked it has ended.
constexpr TraceTime max_start_delay = 20us;
/// A blocked call continues within this time after the work has ended, or within a tenth of its
/// wait if that is longer.
constexpr TraceTime max_wake_up_delay = 100us;

/// A launch blocked with 1,021 launches queued on an H200. Events take places in the queue too, and
/// have no record, so a quarter of that counts as full.
constexpr std::ptrdiff_t full_queue = 256;

constexpr auto end_of = [](const GpuWork* work) { return work->time.end; };

}  // namespace

const GpuWork* WaitAnalysis::last_to_end(TraceTime moment, const auto& fits) const {
  // Look back over this many records at most. Older work is too far from the moment to matter, and
  // an unlimited search would make the analysis quadratic.
  constexpr std::ptrdiff_t reach = 256;
  const auto end = std::ranges::upper_bound(by_end_, moment, {}, end_of);
  const std::span near{end - std::min(reach, end - by_end_.begin()), end};
  const auto found = std::find_if(near.rbegin(), near.rend(), fits);
  return found == near.rend() ? nullptr : *found;
}

WaitAnalysis::WaitAnalysis(const Profile& profile)
    : process_(profile.process),
      by_end_(work_by(*process_, &TimeInterval::end)),
      in_stream_(process_->work.size()) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, const GpuWork*> last_in_stream;
  for (const GpuWork* work : by_end_) {
    if (const GpuWork* previous =
            std::exchange(last_in_stream[{work->device, work->stream}], work)) {
      in_stream_[work - process_->work.data()].previous = previous;
      in_stream_[previous - process_->work.data()].next = work;
    }
  }
  launched_.reserve(by_end_.size());
  finished_.reserve(by_end_.size());
  for (const GpuWork* work : by_end_) {
    const Call* const launch = process_->call_of(*work);
    // A graph takes one place in the queue, however many kernels it has.
    if (launch == nullptr || work == &process_->work_of(*launch).back()) {
      launched_.push_back(launch == nullptr ? work->time.start : launch->time.start);
      finished_.push_back(work->time.end);
    }
  }
  order(launched_, std::identity{});
  for (const Call& call : process_->calls) {
    if (call.time.length() >= shortest_wait) {
      examine(profile, call);
    }
  }
}

void WaitAnalysis::examine(const Profile& profile, const Call& call) {
  const auto is_earlier = [&](const GpuWork* work) {
    return work != nullptr && work->call != GpuWork::no_call &&
           process_->calls[work->call].time.start < call.time.start;
  };
  // A copy has stopped waiting once its own transfer starts. Only a synchronous copy can be blocked
  // by other streams.
  const CallRole role = profile.role(call);
  const bool is_async = profile.name(call).ends_with("Async");
  const auto work = process_->work_of(call);
  const GpuWork* const own = role == CallRole::copy && !work.empty() ? work.data() : nullptr;
  const TraceTime until = own == nullptr ? call.time.end : std::min(call.time.end, own->time.start);
  const GpuWork* const last = last_to_end(until + clock_skew, [&](const GpuWork* other) {
    return is_earlier(other) && (own == nullptr || (other->device == own->device &&
                                                    (!is_async || other->stream == own->stream)));
  });
  if (last == nullptr || last->time.end <= call.time.start) {
    return;
  }

  const TraceTime tail = until - last->time.end;
  const bool prompt = tail <= std::max(max_wake_up_delay, (last->time.end - call.time.start) / 10);
  // If the function is not known to block, the call counts as a wait only if one kernel covers most
  // of it and both end together.
  const bool matches_one = last->time.overlap(call.time) >= 0.8 * call.time.length() &&
                           tail <= std::min(call.time.length() / 10, TraceTime{1ms});
  const bool queues_work = !work.empty() || role == CallRole::record_event;
  const bool can_block =
      role == CallRole::synchronize || own != nullptr || (queues_work && finds_queue_full(call));
  if ((role == CallRole::release && !is_async) || (can_block ? prompt : matches_one)) {
    waits_.push_back({&call, last, is_earlier(in_stream_[last - process_->work.data()].next)});
  }
}

bool WaitAnalysis::finds_queue_full(const Call& call) const {
  const auto launched = std::ranges::lower_bound(launched_, call.time.start) - launched_.begin();
  const auto ended = std::ranges::upper_bound(finished_, call.time.start) - finished_.begin();
  return launched - ended >= full_queue;
}

TimeInterval WaitAnalysis::after_wait(const Call& call) const {
  const auto wait = std::ranges::lower_bound(waits_, &call, {}, &Wait::call);
  return wait != waits_.end() && wait->call == &call
             ? TimeInterval{std::min(wait->last->time.end, call.time.end), call.time.end}
             : call.time;
}

const GpuWork* WaitAnalysis::before(const GpuWork& work) const {
  return last_to_end(work.time.start, [&](const GpuWork* other) {
    return other != &work && other->device == work.device;
  });
}

const GpuWork* WaitAnalysis::blocker(const GpuWork& work) const {
  const auto directly_precedes = [&](const GpuWork* other) {
    return other != nullptr && work.time.start - other->time.end <= max_start_delay;
  };
  const GpuWork* const previous = in_stream_[&work - process_->work.data()].previous;
  const GpuWork* const other = directly_precedes(previous) ? previous : before(work);
  return directly_precedes(other) ? other : previous;
}

}  // namespace gputime::trace
