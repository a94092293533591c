#include "trace/analysis/profile.hpp"

namespace gputime::trace {
namespace {

std::vector<const Call*> context_calls(const Process& process, bool creating) {
  std::vector<const Call*> calls;
  for (const ContextEvent& event : process.contexts) {
    const Call* const call = process.call_at(event.thread, event.time);
    if (call != nullptr && event.created == creating) {
      calls.push_back(call);
    }
  }
  std::ranges::sort(calls);
  calls.erase(std::ranges::unique(calls).begin(), calls.end());
  return calls;
}

TraceTime span_of(const Process& process) {
  std::vector<TimeInterval> extents(std::max<std::size_t>(process.windows.size(), 1),
                                    {forever, -forever});
  const auto extend = [&](TraceTime begun, const TimeInterval& time) {
    TimeInterval& extent = extents[process.window_at(begun)];
    extent = {std::min(extent.start, time.start), std::max(extent.end, time.end)};
  };
  for (const Call& call : process.calls) {
    extend(call.time.start, call.time);
  }
  for (const GpuWork& work : process.work) {
    extend(work.time.start, work.time);
  }
  std::erase_if(extents, [](const TimeInterval& extent) { return extent.end < extent.start; });
  return covered(std::move(extents));
}

TraceTime active_span_of(const Process& process) {
  // A shorter pause is normal host work between launches, and counts as use of CUDA.
  constexpr TraceTime longest_pause = std::chrono::milliseconds{1};
  std::vector<TimeInterval> periods;
  const auto add = [&](const TimeInterval& time) {
    if (!periods.empty() && periods.back().start <= time.start &&
        time.start <= periods.back().end + longest_pause) {
      periods.back().end = std::max(periods.back().end, time.end);
    } else {
      periods.push_back(time);
    }
  };
  std::ranges::for_each(process.calls, add, &Call::time);
  std::ranges::for_each(process.work, add, &GpuWork::time);
  return covered(std::move(periods));
}

}  // namespace

Profile::Profile(const Process& traced)
    : process(&traced),
      names(short_names(traced)),
      tables(tables_of(traced)),
      ranges(summarise_ranges(traced)),
      memory(memory_peaks(traced)),
      creations(context_calls(traced, true)),
      teardowns(context_calls(traced, false)),
      span(span_of(traced)),
      active_span(active_span_of(traced)) {
  std::ranges::transform(traced.names, std::back_inserter(roles), role_of);
  waiting = WaitAnalysis{*this};
  call_overheads = call_overheads_of(*this);
  first_uses = first_uses_of(*this);

  std::vector<TimeInterval> busy;
  busy.reserve(traced.work.size());
  for (const GpuWork& work : traced.work) {
    busy.push_back(work.time);
    kernels += work.is_kernel ? 1 : 0;
  }
  gpu_busy = covered(std::move(busy));

  std::vector<TimeInterval> on_contexts;
  for (const auto* calls : {&creations, &teardowns}) {
    for (const Call* call : *calls) {
      on_contexts.push_back(call->time);
    }
  }
  // A teardown may wait for GPU work, so the subtraction must not go below the GPU's busy time.
  working_span = std::max(active_span - covered(std::move(on_contexts)), gpu_busy);
}

bool Profile::follows(const Call& launch, CallRole wanted) const {
  for (const Call* call = process->previous(launch);
       call != nullptr && role(*call) != CallRole::kernel_launch; call = process->previous(*call)) {
    if (role(*call) == wanted) {
      return true;
    }
  }
  return false;
}

bool Profile::changes_context(const Call& call) const {
  return std::ranges::binary_search(creations, &call) ||
         std::ranges::binary_search(teardowns, &call);
}

}  // namespace gputime::trace
