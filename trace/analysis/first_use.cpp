#include "trace/analysis/first_use.hpp"

#include <map>
#include <utility>

#include "record/statistics.hpp"
#include "trace/analysis/order.hpp"
#include "trace/analysis/profile.hpp"

namespace gputime::trace {
namespace {

using namespace std::chrono_literals;

/// A traced warm launch, and from its return to its kernel's start on an idle GPU.
constexpr TraceTime usual_launch = 10us;
constexpr TraceTime usual_delay = 20us;
/// A profiler's start takes a few milliseconds. A kernel that starts later than this was behind
/// work that is not in the trace.
constexpr TraceTime longest_delay = 10ms;
/// Plenty for a median.
constexpr std::size_t most_later_launches = 1000;
/// One operation of a library may be several kernels.
constexpr std::size_t max_single_shot_launches = 8;

/// Where CUPTI names no thread, it is the latest call that holds all of the cost.
const Call* enclosing_call(const Profile& profile, const Overhead& cost,
                           std::span<const std::uint32_t> threads) {
  if (cost.thread != 0) {
    return profile.process->call_at(cost.thread, cost.time.start);
  }
  const Call* holder = nullptr;
  for (const std::uint32_t thread : threads) {
    const Call* const call = profile.process->call_at(thread, cost.time.start);
    if (call != nullptr && cost.time.end <= call->time.end &&
        profile.role(*call) != CallRole::synchronize &&
        (holder == nullptr || call->time.start > holder->time.start)) {
      holder = call;
    }
  }
  return holder;
}

/// A process's launches, by kernel and by window.
class LaunchHistory {
 public:
  explicit LaunchHistory(const Profile& profile) : profile_(&profile), process_(profile.process) {
    std::vector<const GpuWork*> all;
    for (const Call& call : process_->calls) {
      if (const GpuWork* kernel = kernel_of(call)) {
        all.push_back(kernel);
      }
    }
    order(all, [&](const GpuWork* kernel) { return call_of(*kernel).time.start; });
    for (const GpuWork* kernel : all) {
      auto& window = windows_[window_of(*kernel)];
      KernelHistory& known = kernels_[{kernel->name, kernel->device}];
      if (known.first == nullptr) {
        known.first = kernel;
      } else if (!window.empty() && known.launches.size() < most_later_launches) {
        known.launches.push_back(call_of(*kernel).time.length().count());
        known.runs.push_back(kernel->time.length().count());
      }
      if (window.size() <= max_single_shot_launches) {
        window.push_back(kernel);
      }
    }
    for (auto& [key, known] : kernels_) {
      if (!known.launches.empty()) {
        known.later = {TraceTime{median(known.launches)}, TraceTime{median(known.runs)}};
      }
    }
  }

  /// The first kernel of a launch or of a graph's, or null.
  [[nodiscard]] const GpuWork* kernel_of(const Call& call) const {
    const CallRole role = profile_->role(call);
    if (role != CallRole::kernel_launch && role != CallRole::graph_launch) {
      return nullptr;
    }
    const auto work = process_->work_of(call);
    const auto kernel = std::ranges::find_if(work, &GpuWork::is_kernel);
    return kernel == work.end() ? nullptr : &*kernel;
  }

  /// Adds the launch to what was paid before it.
  void complete(FirstUse& use, const GpuWork& kernel, const OverheadTimes& paid) const {
    const KernelHistory& known = kernels_.at({kernel.name, kernel.device});
    const auto& window = windows_.at(window_of(kernel));
    use.kernel = &kernel;
    use.later = known.later;
    const bool opens_window = window.front() == &kernel;
    if (!opens_window && known.first != &kernel) {
      // That is the running cost of tracing, and no start.
      use.overhead[OverheadKind::profiler] = {};
      return;
    }
    TraceTime rest =
        excess_in_launch(kernel, paid.total() + (use.later ? use.later->launch : usual_launch));
    if (paid[OverheadKind::loading] + paid[OverheadKind::jit] > TraceTime{}) {
      // CUPTI's record has a third of what a launch takes to load its kernel.
      use.overhead[OverheadKind::loading] += rest;
    } else if (opens_window) {
      rest += excess_before_start(kernel);
      use.inferred = rest;
      use.overhead[OverheadKind::profiler] += rest;
    } else {
      return;
    }
    use.costliest_call =
        paid.total() + rest > use.overhead.total() / 2 ? &call_of(kernel) : use.costliest_call;
    use.first_in_short_window = opens_window && window.size() <= max_single_shot_launches;
    use.single_shot = use.first_in_short_window &&
                      use.overhead.greatest() == OverheadKind::profiler &&
                      std::ranges::count(window, kernel.name, &GpuWork::name) == 1;
  }

 private:
  struct KernelHistory {
    const GpuWork* first = nullptr;
    Samples launches;
    Samples runs;
    std::optional<FirstUse::LaterMedians> later;
  };

  [[nodiscard]] const Call& call_of(const GpuWork& work) const {
    return process_->calls[work.call];
  }
  [[nodiscard]] std::size_t window_of(const GpuWork& work) const {
    return process_->window_at(call_of(work).time.start);
  }

  [[nodiscard]] TraceTime excess_in_launch(const GpuWork& kernel, TraceTime explained) const {
    const Call& launch = call_of(kernel);
    // Where launches block, the call also holds its kernel's run.
    const TraceTime own =
        profile_->waiting.after_wait(launch).overlap({-forever, kernel.time.start});
    return profile_->changes_context(launch) ? TraceTime{} : std::max(own - explained, TraceTime{});
  }

  /// From the launch's return.
  [[nodiscard]] TraceTime excess_before_start(const GpuWork& kernel) const {
    const Call& launch = call_of(kernel);
    const GpuWork* const before = profile_->waiting.before(kernel);
    const TraceTime ready =
        std::max(launch.time.end, before == nullptr ? -forever : before->time.end);
    const TraceTime delay = kernel.time.start - ready - usual_delay;
    return !profile_->changes_context(launch) && delay > TraceTime{} && delay < longest_delay
               ? delay
               : TraceTime{};
  }

  const Profile* profile_;
  const Process* process_;
  /// By name and device.
  std::map<std::pair<NameId, std::uint32_t>, KernelHistory> kernels_;
  /// The first few launches of each.
  std::map<std::size_t, std::vector<const GpuWork*>> windows_;
};

}  // namespace

std::vector<CallOverhead> call_overheads_of(const Profile& profile) {
  const Process& process = *profile.process;
  // Each list has the costs of its kind and of the kinds before it.
  std::map<const Call*, std::array<std::vector<TimeInterval>, overhead_kinds.size()>> nested;
  const auto add = [&](const Call& call, OverheadKind kind, const TimeInterval& time) {
    const TimeInterval own = profile.waiting.after_wait(call);
    for (auto& list : std::span{nested[&call]}.subspan(static_cast<std::size_t>(kind))) {
      list.push_back({std::max(time.start, own.start), std::min(time.end, own.end)});
    }
  };
  std::vector<std::uint32_t> threads;
  for (const Call& call : process.calls) {
    if (threads.empty() || threads.back() != call.thread) {
      threads.push_back(call.thread);
    }
    // Some of these are made for every launch, and then only look something up.
    if (profile.role(call) == CallRole::loading && call.time.length() > usual_launch) {
      add(call, OverheadKind::loading, call.time);
    }
  }
  for (const Overhead& cost : process.overheads) {
    if (const Call* call = enclosing_call(profile, cost, threads)) {
      add(*call, cost.kind, cost.time);
    }
  }

  std::vector<CallOverhead> call_overheads;
  for (const auto& [call, lists] : nested) {
    OverheadTimes overhead;
    for (std::size_t kind = 0; kind < lists.size(); ++kind) {
      overhead.parts.at(kind) = covered(lists.at(kind)) - overhead.total();
    }
    call_overheads.push_back({call, overhead});
  }
  return call_overheads;
}

std::vector<FirstUse> first_uses_of(const Profile& profile) {
  const LaunchHistory launches(profile);
  std::vector<FirstUse> uses;
  FirstUse use;
  TraceTime most{};
  const auto close = [&] {
    if (use.overhead.total() > TraceTime{}) {
      uses.push_back(use);
    }
    use = {};
    most = {};
  };
  const auto close_without_launch = [&] {
    use.overhead[OverheadKind::profiler] = {};
    close();
  };
  auto entry = profile.call_overheads.begin();
  for (const Call& call : profile.process->calls) {
    if (profile.process->previous(call) == nullptr) {
      close_without_launch();
    }
    OverheadTimes paid = entry != profile.call_overheads.end() && entry->call == &call
                             ? entry++->overhead
                             : OverheadTimes{};
    if (paid.total() > TraceTime{} && profile.changes_context(call)) {
      // All but JIT is part of making a context.
      paid = {{paid[OverheadKind::jit]}};
    }
    use.overhead += paid;
    if (paid.total() > most) {
      most = paid.total();
      use.costliest_call = &call;
    }
    if (const GpuWork* kernel = launches.kernel_of(call)) {
      launches.complete(use, *kernel, paid);
      close();
    }
  }
  close_without_launch();
  return uses;
}

}  // namespace gputime::trace
