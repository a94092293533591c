#include <fmt/format.h>

#include <map>

#include "trace/analysis/findings/finders.hpp"
#include "trace/analysis/order.hpp"

namespace gputime::trace {
namespace {

/// Shorter one-thread kernels are usual: the last step of a reduction, a counter, a flag.
constexpr TraceTime long_for_one_thread = std::chrono::milliseconds{1};

/// A sync and the reading back of results are meant to wait. So are a launch, a teardown, and any
/// call that finds the queue full.
bool is_expected(const Profile& profile, const Wait& wait) {
  return profile.role(*wait.call) == CallRole::synchronize || wait.left_work_queued ||
         profile.changes_context(*wait.call) ||
         std::ranges::any_of(profile.process->work_of(*wait.call), [&](const GpuWork& work) {
           return work.is_kernel || profile.name(work).ends_with("toH]");
         });
}

/// What calls waited for kernels of one name, with the longest single case.
struct KernelWait {
  TraceTime total{};
  TraceTime longest{};
  const GpuWork* kernel = nullptr;
  const Call* call = nullptr;
};

/// Follows each wait back from its last work. What several threads waited for counts once.
std::map<NameId, KernelWait> waits_by_kernel(const Profile& profile,
                                             std::vector<const Wait*> waits) {
  order(waits, [](const Wait* wait) { return wait->call->time.start; });
  std::vector<bool> counted(profile.process->work.size());
  std::map<NameId, KernelWait> shares;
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
        KernelWait& share = shares[work->name];
        share = part > share.longest ? KernelWait{share.total, part, work, wait->call} : share;
        share.total += part;
      }
    }
  }
  return shares;
}

bool is_long_single_thread(const KernelWait& share) {
  return share.kernel->on_one_thread() && share.kernel->time.length() >= long_for_one_thread;
}

void describe(const Profile& profile, const std::vector<const Wait*>& waits, bool expected,
              std::vector<Finding>& found) {
  const std::map<NameId, KernelWait> shares = waits_by_kernel(profile, waits);
  TraceTime total{};
  const KernelWait* most = nullptr;
  const auto rank = [&](const KernelWait& share) {
    return std::pair{is_long_single_thread(share) && significant(share.total, profile.working_span),
                     share.total};
  };
  for (const auto& [name, share] : shares) {
    total += share.total;
    most = most == nullptr || rank(share) > rank(*most) ? &share : most;
  }
  if (most == nullptr || !significant(total, profile.working_span)) {
    return;
  }

  const bool serial = rank(*most).first;
  const TraceTime explained = serial ? most->total : total;
  const std::string& function = profile.name(*most->call);
  const std::string others =
      shares.size() > 1 ? fmt::format(" and {} more", shares.size() - 1) : "";
  found.push_back(
      {.id = "wait",
       .warning = serial || !expected,
       .explained = explained,
       .headline = fmt::format("{} of {} is waiting for the earlier kernel {}{}.",
                               format_time(explained), function, profile.name(*most->kernel),
                               serial ? ", which ran on one thread" : others),
       .evidence = fmt::format("It waited {}. A call of {} went on only after that kernel, which "
                               "ran for {}, had ended.",
                               times(waits.size()), format_time(most->call->time.length()),
                               format_time(most->kernel->time.length())),
       .remedy = fmt::format(
           "{}A launch only queues its kernel, so this is the kernel's time and not that of {}.{}",
           serial ? "Spread the kernel over many threads: its grid and its block are both 1×1×1. "
                  : "",
           function, expected ? "" : " Synchronize after the launch to time either.")});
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
