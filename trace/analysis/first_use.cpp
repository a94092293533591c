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
constexpr Time usual_launch = 10us;
constexpr Time usual_delay = 20us;
/// A profiler's start takes a few milliseconds. A kernel that starts later than this was behind
/// work that is not in the trace.
constexpr Time longest_delay = 10ms;
/// Plenty for a median.
constexpr std::size_t most_later_launches = 1000;
/// One operation of a library may be several kernels.
constexpr std::size_t most_in_a_shot = 8;

/// Where CUPTI names no thread, it is the latest call that holds all of the cost.
const Call* holder_of(const Profile& profile, const Cost& cost,
                      std::span<const std::uint32_t> threads) {
  if (cost.thread != 0) {
    return profile.process->call_at(cost.thread, cost.time.start);
  }
  const Call* holder = nullptr;
  for (const std::uint32_t thread : threads) {
    const Call* const call = profile.process->call_at(thread, cost.time.start);
    if (call != nullptr && cost.time.end <= call->time.end &&
        profile.role(*call) != Role::synchronize &&
        (holder == nullptr || call->time.start > holder->time.start)) {
      holder = call;
    }
  }
  return holder;
}

/// A process's launches, by kernel and by window.
class Launches {
 public:
  explicit Launches(const Profile& profile) : profile_(&profile), process_(profile.process) {
    std::vector<const Work*> all;
    for (const Call& call : process_->calls) {
      if (const Work* kernel = kernel_of(call)) {
        all.push_back(kernel);
      }
    }
    order(all, [&](const Work* kernel) { return call_of(*kernel).time.start; });
    for (const Work* kernel : all) {
      auto& window = windows_[window_of(*kernel)];
      Kernel& known = kernels_[{kernel->name, kernel->device}];
      if (known.first == nullptr) {
        known.first = kernel;
      } else if (!window.empty() && known.launches.size() < most_later_launches) {
        known.launches.push_back(call_of(*kernel).time.length().count());
        known.runs.push_back(kernel->time.length().count());
      }
      if (window.size() <= most_in_a_shot) {
        window.push_back(kernel);
      }
    }
    for (auto& [key, known] : kernels_) {
      if (!known.launches.empty()) {
        known.later = {Time{median(known.launches)}, Time{median(known.runs)}};
      }
    }
  }

  /// The first kernel of a launch or of a graph's, or null.
  [[nodiscard]] const Work* kernel_of(const Call& call) const {
    const Role role = profile_->role(call);
    if (role != Role::kernel_launch && role != Role::graph_launch) {
      return nullptr;
    }
    const auto work = process_->work_of(call);
    const auto kernel = std::ranges::find_if(work, &Work::is_kernel);
    return kernel == work.end() ? nullptr : &*kernel;
  }

  /// Adds the launch to what was paid before it.
  void complete(FirstUse& use, const Work& kernel, const Split& paid) const {
    const Kernel& known = kernels_.at({kernel.name, kernel.device});
    const auto& window = windows_.at(window_of(kernel));
    use.kernel = &kernel;
    use.later = known.later;
    const bool opens_window = window.front() == &kernel;
    if (!opens_window && known.first != &kernel) {
      // That is the running cost of tracing, and no start.
      use.split[CostKind::profiler] = {};
      return;
    }
    Time rest =
        excess_in_launch(kernel, paid.total() + (use.later ? use.later->launch : usual_launch));
    if (paid[CostKind::loading] + paid[CostKind::jit] > Time{}) {
      // CUPTI's record has a third of what a launch takes to load its kernel.
      use.split[CostKind::loading] += rest;
    } else if (opens_window) {
      rest += excess_before_start(kernel);
      use.inferred = rest;
      use.split[CostKind::profiler] += rest;
    } else {
      return;
    }
    use.payer = paid.total() + rest > use.split.total() / 2 ? &call_of(kernel) : use.payer;
    use.opens_brief_window = opens_window && window.size() <= most_in_a_shot;
    use.single_shot = use.opens_brief_window && use.split.greatest() == CostKind::profiler &&
                      std::ranges::count(window, kernel.name, &Work::name) == 1;
  }

 private:
  struct Kernel {
    const Work* first = nullptr;
    Samples launches;
    Samples runs;
    std::optional<FirstUse::Later> later;
  };

  [[nodiscard]] const Call& call_of(const Work& work) const { return process_->calls[work.call]; }
  [[nodiscard]] std::size_t window_of(const Work& work) const {
    return process_->window_at(call_of(work).time.start);
  }

  [[nodiscard]] Time excess_in_launch(const Work& kernel, Time explained) const {
    const Call& launch = call_of(kernel);
    // Where launches block, the call also holds its kernel's run.
    const Time own = profile_->waiting.after_wait(launch).overlap({-forever, kernel.time.start});
    return profile_->changes_context(launch) ? Time{} : std::max(own - explained, Time{});
  }

  /// From the launch's return.
  [[nodiscard]] Time excess_before_start(const Work& kernel) const {
    const Call& launch = call_of(kernel);
    const Work* const before = profile_->waiting.before(kernel);
    const Time ready = std::max(launch.time.end, before == nullptr ? -forever : before->time.end);
    const Time delay = kernel.time.start - ready - usual_delay;
    return !profile_->changes_context(launch) && delay > Time{} && delay < longest_delay ? delay
                                                                                         : Time{};
  }

  const Profile* profile_;
  const Process* process_;
  /// By name and device.
  std::map<std::pair<Name, std::uint32_t>, Kernel> kernels_;
  /// The first few launches of each.
  std::map<std::size_t, std::vector<const Work*>> windows_;
};

}  // namespace

std::vector<Payment> payments_of(const Profile& profile) {
  const Process& process = *profile.process;
  // Each list has the costs of its kind and of the kinds before it.
  std::map<const Call*, std::array<std::vector<Interval>, cost_kinds.size()>> nested;
  const auto add = [&](const Call& call, CostKind kind, const Interval& time) {
    const Interval own = profile.waiting.after_wait(call);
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
    if (profile.role(call) == Role::loading && call.time.length() > usual_launch) {
      add(call, CostKind::loading, call.time);
    }
  }
  for (const Cost& cost : process.costs) {
    if (const Call* call = holder_of(profile, cost, threads)) {
      add(*call, cost.kind, cost.time);
    }
  }

  std::vector<Payment> payments;
  for (const auto& [call, lists] : nested) {
    Split split;
    for (std::size_t kind = 0; kind < lists.size(); ++kind) {
      split.parts.at(kind) = covered(lists.at(kind)) - split.total();
    }
    payments.push_back({call, split});
  }
  return payments;
}

std::vector<FirstUse> first_uses_of(const Profile& profile) {
  const Launches launches(profile);
  std::vector<FirstUse> uses;
  FirstUse use;
  Time most{};
  const auto close = [&] {
    if (use.split.total() > Time{}) {
      uses.push_back(use);
    }
    use = {};
    most = {};
  };
  const auto close_without_launch = [&] {
    use.split[CostKind::profiler] = {};
    close();
  };
  auto payment = profile.payments.begin();
  for (const Call& call : profile.process->calls) {
    if (profile.process->previous(call) == nullptr) {
      close_without_launch();
    }
    Split paid =
        payment != profile.payments.end() && payment->call == &call ? payment++->split : Split{};
    if (paid.total() > Time{} && profile.changes_context(call)) {
      // All but JIT is part of making a context.
      paid = {{paid[CostKind::jit]}};
    }
    use.split += paid;
    if (paid.total() > most) {
      most = paid.total();
      use.payer = &call;
    }
    if (const Work* kernel = launches.kernel_of(call)) {
      launches.complete(use, *kernel, paid);
      close();
    }
  }
  close_without_launch();
  return uses;
}

}  // namespace gputime::trace
