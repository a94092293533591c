// Makes the account, and decides what each idle gap of the GPU is due to.

#include <cstdint>
#include <utility>
#include <vector>

#include "trace/analysis/account/account.hpp"
#include "trace/analysis/account/host_compilers.hpp"
#include "trace/analysis/account/known_causes.hpp"
#include "trace/analysis/account/phases.hpp"
#include "trace/analysis/order.hpp"
#include "trace/analysis/profile.hpp"

namespace gputime::trace {
namespace {

using namespace std::chrono_literals;

/// Work starts on an idle GPU within this time of its launch. After a long pause it took 50 µs.
constexpr TraceTime longest_latency = 100us;
/// A lost lead explains this much slow launching at most, which is a few hundred launches. A
/// program that is slow for longer would be slow without the sync too.
constexpr TraceTime longest_lead = 2ms;
/// One thread wakes another, which then launches. In JAX that took about 0.5 ms on an H100's host.
constexpr TraceTime longest_hand_over = 2 * longest_dispatch;

bool reads_back(const Profile& profile, const GpuWork* work) {
  return work != nullptr && !work->is_kernel && work->call != GpuWork::no_call &&
         copies_to_host(profile.name(*work));
}

/// The call that waited for this read-back and for nothing after it, or null.
const Call* awaiting(const Profile& profile, const GpuWork* work) {
  if (!reads_back(profile, work)) {
    return nullptr;
  }
  const Call* const copy = profile.process->call_of(*work);
  const Call* const call = profile.process->call_at(copy->thread, work->time.end);
  const bool syncs_next = call != nullptr && profile.role(*call) == CallRole::synchronize &&
                          profile.process->previous(*call) == copy;
  return call == copy || syncs_next ? call : nullptr;
}

/// The read-back on either side of a gap, if it is made as JAX makes them, or else null: another
/// thread queues the copy, and then a host function that wakes the thread which waits for it.
const GpuWork* delegated_read_back(const Profile& profile, const GpuWork* previous,
                                   const GpuWork* next) {
  const Call* const before = previous == nullptr ? nullptr : profile.process->call_of(*previous);
  const Call* const after = next == nullptr ? nullptr : profile.process->call_of(*next);
  if (before == nullptr || after == nullptr || before->thread == after->thread) {
    return nullptr;
  }
  const auto wakes = [&](const Call& call) {
    return profile.name(call).ends_with("LaunchHostFunc");
  };
  for (const auto& [work, copy] : {std::pair{previous, before}, {next, after}}) {
    const TimeInterval soon{copy->time.end, copy->time.end + longest_dispatch};
    if (reads_back(profile, work) &&
        std::ranges::any_of(profile.process->calls_within(copy->thread, soon), wakes)) {
      return work;
    }
  }
  return nullptr;
}

/// `idle` is the call's time with an idle GPU. `has_run` says whether the recording has any earlier
/// GPU work.
AccountPart part_of_call(const Profile& profile, const Call& call, TraceTime idle, bool has_run) {
  const CallRole role = profile.role(call);
  if (role == CallRole::synchronize || role == CallRole::copy) {
    // A sync with an idle GPU returns at once. So a long one waits for something that the trace
    // lacks, most often work from before the recording, for which a copy can wait too.
    const bool waits = idle > longest_dispatch && (role == CallRole::synchronize || !has_run);
    return waits ? AccountPart::queued : AccountPart::syncing;
  }
  return profile.process->work_of(call).empty() ? AccountPart::other_calls : AccountPart::launching;
}

/// `sync` is the call that synchronized with the previous work, or null.
AccountEntry cause_of_short_gap(const Profile& profile, TraceTime end, const Call* sync,
                                const GpuWork* previous, const GpuWork* next) {
  if (sync != nullptr) {
    return {end, profile.process->index_of(*sync), AccountPart::syncing};
  }
  const Call* const launch = next == nullptr ? nullptr : profile.process->call_of(*next);
  // The first launch on a stream also sets the stream up.
  if (launch != nullptr && profile.role(*launch) == CallRole::kernel_launch &&
      profile.follows(*launch, CallRole::create_stream)) {
    return {end, next->call, AccountPart::allocating};
  }
  for (const GpuWork* work : {previous, next}) {
    if (reads_back(profile, work)) {
      return {end, work->call, AccountPart::syncing};
    }
  }
  return {end, next == nullptr ? GpuWork::no_call : next->call, AccountPart::launching};
}

/// The thread's calls that overlap the interval.
std::span<const Call> calls_during(const Process& process, std::uint32_t thread,
                                   TimeInterval interval) {
  if (const Call* const running = process.call_at(thread, interval.start)) {
    interval.start = running->time.start;
  }
  return process.calls_within(thread, interval);
}

/// Writes the entries of an account from left to right, and decides what each idle gap is due to.
class AccountLedger {
 public:
  AccountLedger(const Profile& profile, const ProgramPhases& phases)
      : profile_(&profile),
        process_(profile.process),
        phases_(phases),
        compilers_(profile),
        causes_(known_causes_of(profile)) {
    // Most work has one entry of its own, and one for the gap before it.
    entries_.reserve(2 * process_->work.size() + 2 * causes_.size());
  }

  [[nodiscard]] TraceTime now() const { return entries_.empty() ? -forever : entries_.back().end; }
  /// Does nothing if the entry ends before `now()`.
  void add(const AccountEntry& entry) {
    if (entry.end <= now()) {
      return;
    }
    if (!entries_.empty() && entries_.back().part == entry.part &&
        entries_.back().call == entry.call && entries_.back().compiling == entry.compiling) {
      entries_.back().end = entry.end;
    } else {
      entries_.push_back(entry);
    }
  }

  /// Accounts for the GPU's idle time from `now()`. `previous` is the work that ended last, and
  /// `next` the one that starts at `until`. Either may be null.
  void add_gap(TraceTime until, const GpuWork* previous, const GpuWork* next) {
    const Call* const launch = next == nullptr ? nullptr : process_->call_of(*next);
    TraceTime launched = next == nullptr ? until : now();
    if (launch != nullptr && launch->time.end > now()) {
      launched = until - launch->time.end <= longest_latency ? until : launch->time.end;
    }
    if (launched > now()) {
      add_late_launch(launched, previous, next);
    }
    if (next != nullptr && until - now() > longest_latency) {
      add_idle({until, next->call, AccountPart::queued});
    } else if (const Call* const blocked = awaiting(*profile_, next)) {
      // The GPU's switch from a kernel to the copy is a part of the round trip.
      add_idle({until, process_->index_of(*blocked), AccountPart::syncing});
    }
    add({until, GpuWork::no_call, AccountPart::queued});
  }

  [[nodiscard]] TimeAccount finish() && {
    return {.entries = std::move(entries_),
            .working = phases_.working,
            .code_loads = compilers_.loads()};
  }

 private:
  /// The time for which the host was held up while the GPU still had work. Without that, the host
  /// would have been ahead by this much, and its next launches would have come in time.
  struct LostLead {
    TraceTime time{};
    std::uint32_t call = GpuWork::no_call;
    AccountPart part = AccountPart::syncing;
  };

  /// The part of a gap in which the host had yet to launch `next`.
  void add_late_launch(TraceTime launched, const GpuWork* previous, const GpuWork* next) {
    const Call* const launch = next == nullptr ? nullptr : process_->call_of(*next);
    const Call* const last = previous == nullptr ? nullptr : process_->call_of(*previous);
    const Call* const nearest = launch == nullptr ? last : launch;
    const std::uint32_t thread = nearest == nullptr ? process_->pid : nearest->thread;
    // Autograd's thread starts later if the main thread was held up, so that thread counts too.
    if (last != nullptr && last->thread != thread) {
      review_calls(last->thread, launched);
    }
    const Call* const sync = review_calls(thread, launched);
    reviewed_ = launched;
    // A host that was back sooner did not wait for the copy.
    const GpuWork* const read = launched - now() > longest_latency
                                    ? delegated_read_back(*profile_, previous, next)
                                    : nullptr;
    if (without_known_cause(launched) > (read == nullptr ? longest_dispatch : longest_hand_over)) {
      if (read != nullptr) {
        add_idle({now() + longest_dispatch, read->call, AccountPart::syncing});
      }
      add_long_gap(thread, launched, launch, previous != nullptr);
    } else {
      add_idle(cause_of_short_gap(*profile_, launched, sync, previous, next));
    }
    if (read != nullptr) {
      lost_lead_ = {longest_latency, read->call, AccountPart::syncing};
    }
  }

  /// Looks at the thread's calls since the GPU last waited for a launch, and adds to `lost_lead_`.
  /// Returns the last call that synchronized with the GPU's last work, or null.
  const Call* review_calls(std::uint32_t thread, TraceTime until) {
    const TimeInterval busy{std::min(reviewed_, now()), now()};
    const Call* sync = nullptr;
    TraceTime total{};
    LostLead longest = lost_lead_;
    for (const Call& call : calls_during(*process_, thread, {busy.start, until})) {
      const CallRole role = profile_->role(call);
      const bool blocks =
          role == CallRole::synchronize ||
          (role == CallRole::copy && profile_->waiting.after_wait(call).start > call.time.start);
      sync = blocks && call.time.end > now() ? &call : sync;
      if (const TraceTime held = call.time.overlap(busy); blocks || allocates(role)) {
        total += held;
        if (held > longest.time) {
          longest = {held, process_->index_of(call),
                     blocks ? AccountPart::syncing : AccountPart::allocating};
        }
      }
    }
    lost_lead_ = {std::min(lost_lead_.time + total, longest_lead), longest.call, longest.part};
    return sync;
  }

  /// The time from `now()` that no known cause explains. Below `longest_dispatch` it is not exact.
  [[nodiscard]] TraceTime without_known_cause(TraceTime until) const {
    const TimeInterval gap{now(), until};
    TraceTime left = gap.length();
    for (std::size_t index = next_cause_;
         left > longest_dispatch && index < causes_.size() && causes_[index].time.start < until;
         ++index) {
      left -= causes_[index].time.overlap(gap);
    }
    return left;
  }

  void add_long_gap(std::uint32_t thread, TraceTime until, const Call* launch, bool has_run) {
    const auto add_lull = [&](TraceTime end, const Call* following) {
      if (end <= now()) {
        return;
      }
      const std::uint32_t call =
          following == nullptr ? GpuWork::no_call : process_->index_of(*following);
      const TimeInterval compiling = compilers_.within({now(), end}, until);
      add_idle({compiling.start, call, AccountPart::outside_cuda});
      add_idle({compiling.end, call, AccountPart::loading, true});
      add_idle({end, call, AccountPart::outside_cuda});
    };
    for (const Call& call : calls_during(*process_, thread, {now(), until})) {
      add_lull(call.time.start, &call);
      const TraceTime end = &call == launch ? until : std::min(call.time.end, until);
      add_idle(
          {end, process_->index_of(call), part_of_call(*profile_, call, end - now(), has_run)});
    }
    add_lull(until, launch);
  }

  /// Adds the entry, except where a known cause explains the time.
  void add_idle(const AccountEntry& entry) {
    while (now() < entry.end) {
      while (next_cause_ < causes_.size() && causes_[next_cause_].time.end <= now()) {
        ++next_cause_;
      }
      const KnownCause cause =
          next_cause_ < causes_.size() ? causes_[next_cause_] : KnownCause{{forever, forever}};
      if (cause.time.start <= now()) {
        add_in_phase({std::min(cause.time.end, entry.end), cause.call, cause.part});
        continue;
      }
      const TraceTime end = std::min(cause.time.start, entry.end);
      const TraceTime hidden = std::min(lost_lead_.time, end - now());
      lost_lead_.time -= hidden;
      if (entry.part == AccountPart::launching) {
        add_in_phase({now() + hidden, lost_lead_.call, lost_lead_.part});
      }
      add_in_phase({end, entry.call, entry.part, entry.compiling});
    }
  }

  /// Adds the entry, but as start-up where it lies outside the program's main work.
  void add_in_phase(const AccountEntry& entry) {
    // These parts say more than "starting up" would.
    if (entry.part == AccountPart::loading || entry.part == AccountPart::tracing ||
        entry.part == AccountPart::copying) {
      add(entry);
      return;
    }
    const TimeInterval& own =
        entry.part == AccountPart::allocating ? phases_.alive : phases_.working;
    add({std::min(own.start, entry.end), entry.call, AccountPart::start_up});
    add({std::min(own.end, entry.end), entry.call, entry.part});
    add({entry.end, entry.call, AccountPart::start_up});
  }

  const Profile* profile_;
  const Process* process_;
  ProgramPhases phases_;
  HostCompilers compilers_;
  std::vector<KnownCause> causes_;
  /// The causes before this one have ended.
  std::size_t next_cause_ = 0;
  /// The host's calls before this moment have been reviewed.
  TraceTime reviewed_ = -forever;
  LostLead lost_lead_;
  std::vector<AccountEntry> entries_;
};

/// Follows the GPU through the work of one traced period, which is in the order of its start.
void add_period(AccountLedger& ledger, const TimeInterval& period,
                std::span<const GpuWork* const> by_start) {
  // Of the work that has started, these end last.
  const GpuWork* last = nullptr;
  const GpuWork* last_kernel = nullptr;
  const GpuWork* last_copy = nullptr;
  const auto advance = [&](TraceTime until, const GpuWork* next) {
    if (last_kernel != nullptr) {
      ledger.add(
          {std::min(last_kernel->time.end, until), GpuWork::no_call, AccountPart::computing});
    }
    if (last_copy != nullptr) {
      ledger.add({std::min(last_copy->time.end, until), last_copy->call, AccountPart::copying});
    }
    if (ledger.now() < until) {
      ledger.add_gap(until, last, next);
    }
  };
  ledger.add({period.start, GpuWork::no_call, AccountPart::paused});
  for (const GpuWork* work : by_start) {
    advance(work->time.start, work);
    for (const GpuWork** latest : {&last, work->is_kernel ? &last_kernel : &last_copy}) {
      *latest = *latest == nullptr || (*latest)->time.end < work->time.end ? work : *latest;
    }
  }
  advance(period.end, nullptr);
}

}  // namespace

TimeAccount account_of(const Profile& profile) {
  const auto by_start = work_by(*profile.process, &TimeInterval::start);
  const ProgramPhases phases = phases_of(profile, by_start);
  AccountLedger ledger(profile, phases);
  auto next = by_start.begin();
  for (const TimeInterval& period : traced_periods(*profile.process)) {
    const auto end = std::find_if(
        next, by_start.end(), [&](const GpuWork* work) { return work->time.start > period.end; });
    add_period(ledger, period, {std::exchange(next, end), end});
  }
  TimeAccount account = std::move(ledger).finish();
  account.each_within(account.extent(), [&](const AccountEntry& entry, const TimeInterval& time) {
    account.whole[entry.part] += time.length();
    account.compiling += entry.compiling ? time.length() : TraceTime{};
  });
  account.steady = account.within(account.working);
  return account;
}

}  // namespace gputime::trace
