#include "trace/analysis/account/gap_evidence.hpp"

namespace gputime::trace {
namespace {

/// The driver moves a copy of this size through its own pinned buffer, for which the call waits.
/// The call of a smaller copy takes no longer than a launch.
constexpr std::uint64_t staged_bytes = std::uint64_t{1} << 20U;

/// The part for the time of a call that no overhead record covers. `paused` stands for none.
AccountPart part_of_rest(const Profile& profile, const Call& call, const OverheadTimes& overhead) {
  if (profile.changes_context(call)) {
    return AccountPart::start_up;
  }
  if (allocates(profile.role(call)) || profile.shrinks_pool(call)) {
    return AccountPart::allocating;
  }
  // CUPTI's record covers only about a third of the time that a launch spends loading its kernel.
  if (overhead[OverheadKind::jit] + overhead[OverheadKind::loading] > TraceTime{}) {
    return AccountPart::loading;
  }
  const auto work = profile.process->work_of(call);
  const bool stages = profile.role(call) == CallRole::copy && !work.empty() &&
                      work[0].bytes >= staged_bytes && work[0].host_memory == CopyMemory::pageable;
  return stages ? AccountPart::copying : AccountPart::paused;
}

void add_causes(const Profile& profile, const Call& call, std::vector<KnownCause>& causes) {
  const OverheadTimes overhead = profile.overhead_in(call);
  const AccountPart rest = part_of_rest(profile, call, overhead);
  if (rest == AccountPart::paused && overhead.total() == TraceTime{}) {
    return;
  }
  TimeInterval left = profile.waiting.after_wait(call);
  const auto take = [&](TraceTime length, AccountPart part) {
    if (length > TraceTime{} && part != AccountPart::paused) {
      causes.push_back({{left.start, left.start + length}, profile.process->index_of(call), part});
      left.start += length;
    }
  };
  take(overhead[OverheadKind::jit], AccountPart::loading);
  if (rest != AccountPart::start_up) {
    take(overhead[OverheadKind::loading], AccountPart::loading);
    take(overhead[OverheadKind::profiler], AccountPart::tracing);
  }
  take(left.length(), rest);
}

/// Nothing that is launched during a capture runs, and a graph's first launch also uploads it.
void add_graph_building(const Profile& profile, std::vector<KnownCause>& causes) {
  bool is_new = false;
  for (const Call& call : profile.process->calls) {
    const std::uint32_t index = profile.process->index_of(call);
    const auto capture =
        std::ranges::lower_bound(profile.captures, call.time.start, {}, &TimeInterval::start);
    if (capture != profile.captures.end() && capture->start == call.time.start) {
      causes.push_back({*capture, index, AccountPart::other_calls});
      is_new = true;
    } else if (profile.role(call) == CallRole::graph_launch && std::exchange(is_new, false)) {
      causes.push_back({call.time, index, AccountPart::other_calls});
    }
  }
}

}  // namespace

std::vector<KnownCause> known_causes_of(const Profile& profile) {
  std::vector<KnownCause> causes;
  for (const Call& call : profile.process->calls) {
    add_causes(profile, call, causes);
  }
  // A few captures are only set-up, in which loading matters more.
  if (profile.captures.size() >= 5) {
    add_graph_building(profile, causes);
  }
  for (const FirstUse& use : profile.first_uses) {
    if (use.inferred > TraceTime{}) {
      const TraceTime start = use.kernel->time.start;
      causes.push_back({{start - use.inferred, start}, use.kernel->call, AccountPart::tracing});
    }
  }
  // In a profile, the one overhead of the profiler is a request for a buffer, which blocks a call.
  for (const Overhead* overhead : profile.overheads_outside_calls) {
    if (overhead->kind == OverheadKind::profiler && profile.process->from_pytorch) {
      causes.push_back({overhead->time, GpuWork::no_call, AccountPart::tracing});
    }
  }
  order(causes, [](const KnownCause& cause) { return cause.time.start; });
  // Where the calls of several threads overlap, the one that began first is the cause.
  TraceTime reached = -forever;
  for (KnownCause& cause : causes) {
    cause.time.start = std::max(cause.time.start, reached);
    reached = std::max(cause.time.end, reached);
  }
  std::erase_if(causes, [](const KnownCause& cause) { return cause.time.end <= cause.time.start; });
  return causes;
}

HostCompilers::HostCompilers(const Profile& profile) {
  const Process& process = *profile.process;
  // The runtime loads a program's own kernels with cuLibraryLoadData too. Such a load is told apart
  // by the launch after it, which goes through the runtime.
  bool driver_launches_next = false;
  for (const Call& call : std::views::reverse(process.calls)) {
    const std::string& function = profile.name(call);
    if (profile.role(call) == CallRole::kernel_launch) {
      driver_launches_next = function.starts_with("cuLaunch");
    } else if (function.starts_with("cuModuleLoad")) {
      module_loads_.push_back(call.time.start);
    } else if (function.starts_with("cudaLibraryLoad") ||
               (function.starts_with("cuLibraryLoad") && driver_launches_next)) {
      library_loads_.push_back(call.time.start);
    } else if (profile.uploads_data(call)) {
      uploads_.push_back(call.time.start);
    }
    driver_launches_next = driver_launches_next && process.previous(call) != nullptr;
  }
  // The compiler's or the loader's record can lie outside all calls: NVRTC's does, and PyTorch's
  // profiler leaves out the calls that load.
  for (const Overhead* overhead : profile.overheads_outside_calls) {
    if (overhead->kind != OverheadKind::profiler) {
      library_loads_.push_back(overhead->time.start);
    }
  }
  for (std::vector<TraceTime>* moments : {&module_loads_, &library_loads_, &uploads_}) {
    std::ranges::sort(*moments);
  }
}

bool HostCompilers::ran_in(const TimeInterval& lull, TraceTime idle_until) const {
  const auto next_of = [&](const std::vector<TraceTime>& moments) {
    const auto found = std::ranges::lower_bound(moments, lull.start);
    return found == moments.end() ? forever : *found;
  };
  // cuBLAS and cuDNN load ready code too, after lulls of a few milliseconds, which is less than any
  // compiler needs. A little GPU work may come before a module's load. But if the program's data is
  // uploaded in between, then the lull has prepared that data.
  constexpr TraceTime shortest_compilation = 10ms;
  return (lull.length() >= shortest_compilation &&
          next_of(library_loads_) <= lull.end + longest_dispatch) ||
         next_of(module_loads_) <
             std::min(next_of(uploads_), std::max(idle_until, lull.end + lull.length() / 10));
}

}  // namespace gputime::trace
