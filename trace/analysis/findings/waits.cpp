#include <fmt/format.h>

#include <map>

#include "trace/analysis/findings/finders.hpp"
#include "trace/analysis/order.hpp"

namespace gputime::trace {
namespace {

/// Shorter kernels on one thread are normal: they finish a reduction, or set a counter or a flag.
constexpr TraceTime long_for_one_thread = std::chrono::milliseconds{1};

/// These calls are expected to wait: a synchronization, a copy to the host, a launch, a context
/// teardown, and any call that finds the launch queue full.
bool is_expected(const Profile& profile, const Wait& wait) {
  return profile.role(*wait.call) == CallRole::synchronize || wait.left_work_queued ||
         profile.changes_context(*wait.call) ||
         std::ranges::any_of(profile.process->work_of(*wait.call), [&](const GpuWork& work) {
           return work.is_kernel || profile.name(work).ends_with("toH]");
         });
}

/// How long calls waited for the kernels of one name. `kernel` and `call` are those of the longest
/// single wait.
struct KernelWait {
  TraceTime total{};
  TraceTime longest{};
  const GpuWork* kernel = nullptr;
  const Call* call = nullptr;
};

/// Follows each wait backwards through the work that blocked it. Work that several threads waited
/// for counts only once.
std::map<NameId, KernelWait> waits_by_kernel(const Profile& profile,
                                             std::vector<const Wait*> waits) {
  order(waits, [](const Wait* wait) { return wait->call->time.start; });
  std::vector<bool> counted(profile.process->work.size());
  std::map<NameId, KernelWait> by_kernel;
  for (const Wait* wait : waits) {
    const TimeInterval& during = wait->call->time;
    for (const GpuWork* work = wait->last; work != nullptr && work->time.end > during.start;
         work = profile.waiting.blocker(*work)) {
      const auto index = static_cast<std::size_t>(work - profile.process->work.data());
      if (counted[index]) {
        break;
      }
      counted[index] = true;
      if (const TraceTime part = work->time.overlap(during);
          work->is_kernel && part > TraceTime{}) {
        KernelWait& waited = by_kernel[work->name];
        waited = part > waited.longest ? KernelWait{waited.total, part, work, wait->call} : waited;
        waited.total += part;
      }
    }
  }
  return by_kernel;
}

bool is_long_single_thread(const KernelWait& waited) {
  return waited.kernel->on_one_thread() && waited.kernel->time.length() >= long_for_one_thread;
}

void describe(const Profile& profile, const std::vector<const Wait*>& waits, bool expected,
              std::vector<Finding>& found) {
  const std::map<NameId, KernelWait> by_kernel = waits_by_kernel(profile, waits);
  TraceTime total{};
  const KernelWait* most = nullptr;
  const auto rank = [&](const KernelWait& waited) {
    return std::pair{
        is_long_single_thread(waited) && significant(waited.total, profile.working_span),
        waited.total};
  };
  for (const auto& [name, waited] : by_kernel) {
    total += waited.total;
    most = most == nullptr || rank(waited) > rank(*most) ? &waited : most;
  }
  if (most == nullptr || !significant(total, profile.working_span)) {
    return;
  }

  const bool serial = rank(*most).first;
  const TraceTime explained = serial ? most->total : total;
  const std::string& function = profile.name(*most->call);
  const std::string others =
      by_kernel.size() > 1 ? fmt::format(" and others ({} kernels in all)", by_kernel.size()) : "";
  found.push_back(
      {.id = "wait",
       .warning = serial || !expected,
       .explained = explained,
       .headline = fmt::format("{} of {} is waiting for the earlier kernel {}{}.",
                               format_time(explained), function, profile.name(*most->kernel),
                               serial ? ", which ran on one thread" : others),
       .evidence =
           fmt::format("{} waited {}. One call took {}, and could not continue until that kernel "
                       "had finished. The kernel ran for {}.",
                       function, times(waits.size()), format_time(most->call->time.length()),
                       format_time(most->kernel->time.length())),
       .remedy = fmt::format(
           "{}A launch only queues its kernel, so the kernel's time shows up in the {} that "
           "follows.{}",
           serial ? "Spread the kernel over many threads: its grid and its block are both 1×1×1. "
                  : "",
           function,
           expected ? "" : " To time the two separately, synchronize after the launch.")});
}

}  // namespace

std::vector<Finding> find_waits(const Profile& profile) {
  std::map<std::pair<NameId, bool>, std::vector<const Wait*>> by_function;
  for (const Wait& wait : profile.waiting.waits()) {
    by_function[{wait.call->name, is_expected(profile, wait)}].push_back(&wait);
  }
  std::vector<Finding> found;
  for (const auto& [key, waits] : by_function) {
    describe(profile, waits, key.second, found);
  }
  return found;
}

}  // namespace gputime::trace
