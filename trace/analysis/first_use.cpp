#include "trace/analysis/profile.hpp"

namespace gputime::trace {
namespace {

/// How long the launch call of an already loaded kernel takes under tracing.
constexpr TraceTime usual_launch = 10us;
/// The time from the return of that call to the start of its kernel on an idle GPU.
constexpr TraceTime usual_delay = 20us;
/// A profiler starts up within a few milliseconds. A kernel that is delayed for longer than this
/// was queued behind work that is not in the trace.
constexpr TraceTime longest_delay = 10ms;
/// This many launches are enough for a median.
constexpr std::size_t most_later_launches = 1000;
/// A window with up to this many launches may profile a single operation, because one library call
/// can launch several kernels.
constexpr std::size_t max_single_shot_launches = 8;

/// The call in which the overhead occurred, or null. If CUPTI names no thread, this is the call
/// that started last among those that contain the whole overhead.
const Call* enclosing_call(const Profile& profile, const Overhead& overhead,
                           std::span<const std::uint32_t> threads) {
  if (overhead.thread != 0) {
    return profile.process->call_at(overhead.thread, overhead.time.start);
  }
  const Call* holder = nullptr;
  for (const std::uint32_t thread : threads) {
    const Call* const call = profile.process->call_at(thread, overhead.time.start);
    if (call != nullptr && overhead.time.end <= call->time.end &&
        profile.role(*call) != CallRole::synchronize &&
        (holder == nullptr || call->time.start > holder->time.start)) {
      holder = call;
    }
  }
  return holder;
}

/// A process's launches, grouped by kernel and by recording window.
class LaunchHistory {
 public:
  explicit LaunchHistory(const Profile& profile) : profile_(&profile), process_(profile.process) {
    auto all = mapped(process_->calls, [&](const Call& call) { return kernel_of(call); });
    std::erase(all, nullptr);
    order(all, [&](const GpuWork* kernel) { return process_->call_of(*kernel)->time.start; });
    for (const GpuWork* kernel : all) {
      auto& window = windows_[window_of(*kernel)];
      KernelHistory& known = kernels_[{kernel->name, kernel->device}];
      if (known.first == nullptr) {
        known.first = kernel;
      } else if (!window.empty() && known.launches.size() < most_later_launches) {
        known.launches.push_back(process_->call_of(*kernel)->time.length());
        known.runs.push_back(kernel->time.length());
      }
      if (window.size() <= max_single_shot_launches) {
        window.push_back(kernel);
      }
    }
    for (auto& [key, known] : kernels_) {
      if (!known.launches.empty()) {
        known.later = {middle_of(known.launches), middle_of(known.runs)};
      }
    }
  }

  /// The first kernel that a kernel launch or a graph launch ran. Null for any other call.
  [[nodiscard]] const GpuWork* kernel_of(const Call& call) const {
    const auto work = process_->work_of(call);
    const auto kernel = std::ranges::find_if(work, &GpuWork::is_kernel);
    return kernel == work.end() || !launches(profile_->role(call)) ? nullptr : &*kernel;
  }

  /// Completes `use` with the launch of `kernel`. `recorded` is the overhead that CUPTI recorded
  /// within the launch call.
  void complete(FirstUse& use, const GpuWork& kernel, const OverheadTimes& recorded) const {
    const KernelHistory& known = kernels_.at({kernel.name, kernel.device});
    const auto& window = windows_.at(window_of(kernel));
    use.kernel = &kernel;
    use.later = known.later;
    // What is known of a profiler's start-up is known of gputime's own tracer only.
    const bool opens_window = window.front() == &kernel && !process_->from_pytorch;
    use.again = known.first != &kernel;
    if (!opens_window && use.again) {
      // In a later launch, the profiler's time is the normal cost of tracing and not its start-up.
      use.overhead[OverheadKind::profiler] = {};
      return;
    }
    // A blocking launch also includes the run of its kernel, so count only up to its start.
    const Call& launch = *process_->call_of(kernel);
    const bool is_plain = !profile_->changes_context(launch);
    const TraceTime own =
        profile_->waiting.after_wait(launch).overlap({-forever, kernel.time.start});
    const TraceTime explained = recorded.total() + (use.later ? use.later->launch : usual_launch);
    TraceTime rest = is_plain ? std::max(own - explained, TraceTime{}) : TraceTime{};
    if (recorded[OverheadKind::loading] + recorded[OverheadKind::jit] > TraceTime{}) {
      // CUPTI's record covers only about a third of the time that a launch spends loading its
      // kernel, so the unexplained rest counts as loading too.
      use.overhead[OverheadKind::loading] += rest;
    } else if (opens_window) {
      const GpuWork* const before = profile_->waiting.before(kernel);
      const TraceTime ready =
          std::max(launch.time.end, before == nullptr ? -forever : before->time.end);
      const TraceTime delay = kernel.time.start - ready - usual_delay;
      rest += is_plain && delay > TraceTime{} && delay < longest_delay ? delay : TraceTime{};
      use.inferred = rest;
      use.overhead[OverheadKind::profiler] += rest;
    } else {
      return;
    }
    use.costliest_call =
        recorded.total() + rest > use.overhead.total() / 2 ? &launch : use.costliest_call;
    use.first_in_short_window = opens_window && window.size() <= max_single_shot_launches;
    use.single_shot = use.first_in_short_window &&
                      use.overhead.greatest() == OverheadKind::profiler &&
                      std::ranges::count(window, kernel.name, &GpuWork::name) == 1;
  }

 private:
  struct KernelHistory {
    const GpuWork* first = nullptr;
    std::vector<TraceTime> launches;
    std::vector<TraceTime> runs;
    std::optional<FirstUse::LaterMedians> later;
  };

  [[nodiscard]] std::size_t window_of(const GpuWork& work) const {
    return process_->window_at(process_->call_of(work)->time.start);
  }

  const Profile* profile_;
  const Process* process_;
  /// The key is the kernel's name and its device.
  std::map<std::pair<NameId, std::uint32_t>, KernelHistory> kernels_;
  /// The first few launches of each recording window.
  std::map<std::size_t, std::vector<const GpuWork*>> windows_;
};

}  // namespace

CallOverheads call_overheads_of(const Profile& profile, std::vector<const Overhead*>& outside) {
  const Process& process = *profile.process;
  // Each kind's list also holds the overheads of the kinds before it, so that a subtraction below
  // counts nested time only once.
  std::map<const Call*, std::array<std::vector<TimeInterval>, enumerators<OverheadKind>.size()>>
      nested;
  const auto add = [&](const Call& call, OverheadKind kind, const TimeInterval& time) {
    const TimeInterval own = profile.waiting.after_wait(call);
    for (auto& list : std::span{nested[&call]}.subspan(static_cast<std::size_t>(kind))) {
      list.push_back({std::max(time.start, own.start), std::min(time.end, own.end)});
    }
  };
  const std::vector<std::uint32_t> threads = process.threads();
  for (const Call& call : process.calls) {
    // Some loading functions are called for every launch. Those calls only look up code that is
    // already loaded, so short ones do not count.
    if (profile.role(call) == CallRole::loading && call.time.length() > usual_launch) {
      add(call, OverheadKind::loading, call.time);
    }
  }
  for (const Overhead& overhead : process.overheads) {
    if (const Call* call = enclosing_call(profile, overhead, threads)) {
      add(*call, overhead.kind, overhead.time);
    } else {
      outside.push_back(&overhead);
    }
  }

  CallOverheads call_overheads;
  for (const auto& [call, lists] : nested) {
    OverheadTimes& overhead = call_overheads[call];
    for (std::size_t kind = 0; kind < lists.size(); ++kind) {
      overhead.parts.at(kind) = covered(lists.at(kind)) - overhead.total();
    }
  }
  return call_overheads;
}

std::vector<FirstUse> first_uses_of(const Profile& profile) {
  const LaunchHistory launches(profile);
  std::vector<FirstUse> uses;
  FirstUse use;
  TraceTime most{};
  const auto close = [&] {
    if (use.kernel == nullptr || profile.process->from_pytorch) {
      use.overhead[OverheadKind::profiler] = {};
    }
    if (use.overhead.total() > TraceTime{}) {
      uses.push_back(use);
    }
    use = {};
    most = {};
  };

  for (const Call& call : profile.process->calls) {
    if (profile.process->previous(call) == nullptr) {
      close();
    }
    OverheadTimes recorded = profile.overhead_in(call);
    if (recorded.total() > TraceTime{} && profile.changes_context(call)) {
      // In this call, all overhead except JIT compilation counts as part of context creation.
      recorded = {{recorded[OverheadKind::jit]}};
    }
    use.overhead += recorded;
    if (recorded.total() > most) {
      most = recorded.total();
      use.costliest_call = &call;
    }
    if (const GpuWork* kernel = launches.kernel_of(call)) {
      launches.complete(use, *kernel, recorded);
      close();
    }
  }
  close();
  return uses;
}

}  // namespace gputime::trace
