#include "trace/analysis/account/gap_evidence.hpp"

namespace gputime::trace {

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
  constexpr TraceTime shortest_compilation = std::chrono::milliseconds{10};
  return (lull.length() >= shortest_compilation &&
          next_of(library_loads_) <= lull.end + longest_dispatch) ||
         next_of(module_loads_) <
             std::min(next_of(uploads_), std::max(idle_until, lull.end + lull.length() / 10));
}

}  // namespace gputime::trace
