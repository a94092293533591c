#include "trace/analysis/profile.hpp"

namespace gputime::trace {
namespace {

std::vector<const Call*> context_calls(const Process& process, bool creating) {
  std::set<const Call*> calls;
  for (const ContextEvent& event : process.contexts) {
    calls.insert(event.created == creating ? process.call_at(event.thread, event.time) : nullptr);
  }
  return {calls.upper_bound(nullptr), calls.end()};
}

std::vector<TimeInterval> captures_of(const Profile& profile) {
  std::vector<std::pair<TraceTime, bool>> edges;
  for (const Call& call : profile.process->calls) {
    const CallRole role = profile.role(call);
    if (role == CallRole::end_capture || (role == CallRole::begin_capture && call.result == 0)) {
      edges.emplace_back(call.time.start, role == CallRole::begin_capture);
    }
  }
  std::ranges::sort(edges);
  std::vector<TimeInterval> periods;
  std::size_t open = 0;
  for (const auto& [moment, begins] : edges) {
    if (begins && open++ == 0) {
      periods.push_back({moment, forever});
    } else if (!begins && open == 0) {
      // This capture began while the recording was paused.
      periods.push_back({periods.empty() ? -forever : periods.back().end, moment});
    } else if (!begins && --open == 0) {
      periods.back().end = moment;
    }
  }
  return periods;
}

}  // namespace

Profile::Profile(const Process& traced)
    : process(&traced),
      names(short_names(traced)),
      tables(tables_of(traced)),
      open_ranges(traced.ranges, traced.pid),
      open_frames(traced.frames, traced.pid),
      names_code(!traced.frames.empty() || std::ranges::any_of(traced.ranges, &Range::is_operator)),
      memory(memory_use(traced)),
      creations(context_calls(traced, true)),
      teardowns(context_calls(traced, false)),
      kernels(std::ranges::count_if(traced.work, &GpuWork::is_kernel)) {
  const std::vector<TimeInterval> busy = merged(mapped(traced.work, &GpuWork::time));
  gpu_busy = total_of(busy, &TimeInterval::length);
  gpu_span = busy.empty() ? TraceTime{} : busy.back().end - busy.front().start;
  roles = mapped(traced.names, role_of);
  captures = captures_of(*this);
  ranges = summarise_ranges(*this);
  waiting = WaitAnalysis{*this};
  call_overheads = call_overheads_of(*this, overheads_outside_calls);
  first_uses = first_uses_of(*this);
  repeats = repeated_launches(*this);
  account = account_of(*this);
  steps = steps_of(*this);
}

bool Profile::was_captured(const Call& call) const {
  const auto capture = std::ranges::lower_bound(captures, call.time.start, {}, &TimeInterval::end);
  return capture != captures.end() && capture->start <= call.time.start &&
         role(call) == CallRole::kernel_launch && call.result == 0 &&
         process->work_of(call).empty();
}

bool Profile::uploads_data(const Call& call) const {
  constexpr std::uint64_t fewest_bytes = 64 << 10;
  return std::ranges::any_of(process->work_of(call), [&](const GpuWork& work) {
    return work.bytes >= fewest_bytes && copies_from_host(name(work));
  });
}

bool Profile::shrinks_pool(const Call& call) const {
  const auto next = std::ranges::lower_bound(memory.pool_shrinks, call.time.start);
  return role(call) == CallRole::synchronize && next != memory.pool_shrinks.end() &&
         *next <= call.time.end;
}

bool Profile::is_from_library(const RangeSummary& range) const {
  const std::string& label = name(range);
  const std::size_t colon = std::min(label.find_first_of(": "), label.size());
  const bool has_domain = label[colon] == ':' && std::isalpha(label[colon + 1] & 0x7F) != 0;
  return range.is_operator || (has_domain && !names_step(label));
}

OverheadTimes Profile::overhead_in(const Call& call) const {
  const auto found = call_overheads.find(&call);
  return found == call_overheads.end() ? OverheadTimes{} : found->second;
}

bool Profile::changes_context(const Call& call) const {
  return std::ranges::binary_search(creations, &call) ||
         std::ranges::binary_search(teardowns, &call);
}

}  // namespace gputime::trace
