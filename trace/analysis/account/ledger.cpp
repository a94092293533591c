// Makes the account, and decides what each idle gap of the GPU is due to.

#include "trace/analysis/account/gap_evidence.hpp"

namespace gputime::trace {
namespace {

/// Work starts on an idle GPU within this time of its launch. After a long pause it took 50 µs.
constexpr TraceTime longest_latency = 100us;
/// A lost lead explains this much slow launching at most, which is a few hundred launches. A
/// program that is slow for longer would be slow without the sync too.
constexpr TraceTime longest_lead = 2ms;
/// A call that takes longer than this does more than to look something up.
constexpr TraceTime longest_lookup = 20us;

/// The longest gap that is still the way from one launch to the next. It is 30 times what this
/// program usually takes for that, so a lull that a framework needs stands out in a C++ loop.
TraceTime dispatch_limit(const Profile& profile) {
  std::vector<TraceTime> intervals;
  const Call* last = nullptr;
  for (const Call& call : profile.process->calls) {
    const bool is_launch = launches(profile.role(call));
    if (is_launch && last != nullptr && last->thread == call.thread) {
      intervals.push_back(call.time.end - last->time.end);
    }
    last = is_launch ? &call : last;
    last = profile.role(call) == CallRole::synchronize ? nullptr : last;
  }
  return std::clamp(30 * middle_of(std::move(intervals)), longest_latency, longest_dispatch);
}

const Call* launch_of(const Profile& profile, const GpuWork* work) {
  return work == nullptr ? nullptr : profile.process->call_of(*work);
}

bool reads_back(const Profile& profile, const GpuWork* work) {
  return work != nullptr && work->call != GpuWork::no_call && copies_to_host(profile.name(*work));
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

/// Whether a host function follows the read-back. That is how a thread that copies for another
/// wakes it, so the other thread waits in no CUDA call.
bool wakes_thread(const Profile& profile, const GpuWork* work) {
  return reads_back(profile, work) &&
         profile.has_near(*launch_of(profile, work), 1, CallRole::host_function);
}

/// `idle` is the call's time with an idle GPU. `has_run` says whether the recording has any earlier
/// GPU work.
AccountPart part_of_call(const Profile& profile, const Call& call, TraceTime idle, bool has_run) {
  const CallRole role = profile.role(call);
  if (role == CallRole::synchronize || role == CallRole::copy) {
    // A sync with an idle GPU returns at once. So a long one waits for something that the trace
    // lacks, such as work from before the recording, for which a copy can wait too.
    const bool waits = role == CallRole::synchronize ? idle > longest_latency
                                                     : idle > longest_dispatch && !has_run;
    return waits ? AccountPart::queued : AccountPart::syncing;
  }
  return profile.process->work_of(call).empty() ? AccountPart::other_calls : AccountPart::launching;
}

AccountEntry cause_of_short_gap(const Profile& profile, TraceTime end, const GpuWork* previous,
                                const GpuWork* next) {
  const Call* const launch = launch_of(profile, next);
  // The first launch on a stream also sets the stream up.
  if (launch != nullptr && profile.role(*launch) == CallRole::kernel_launch &&
      profile.has_near(*launch, -1, CallRole::create_stream)) {
    return {end, next->call, AccountPart::allocating};
  }
  for (const GpuWork* work : {previous, next}) {
    if (reads_back(profile, work) && (work == next || awaiting(profile, work) == nullptr)) {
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
        dispatch_limit_(dispatch_limit(profile)),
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
    const Call* const launch = launch_of(*profile_, next);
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
    add({until, next == nullptr ? GpuWork::no_call : next->call, AccountPart::queued});
  }

  [[nodiscard]] std::vector<AccountEntry> entries() && { return std::move(entries_); }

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
    const Call* const launch = launch_of(*profile_, next);
    const Call* const last = launch_of(*profile_, previous);
    const Call* const nearest = launch == nullptr ? last : launch;
    const std::uint32_t thread = nearest == nullptr ? process_->pid : nearest->thread;
    // Autograd's thread starts later if the main thread was held up, so that thread counts too.
    if (last != nullptr && last->thread != thread) {
      review_calls(last->thread, launched);
    }
    const Call* const sync = review_calls(thread, launched);
    reviewed_ = launched;
    // A host that was back sooner did not wait for the copy.
    const bool hands_over =
        launched - now() > longest_latency && last != nullptr && last->thread != thread;
    const GpuWork* read = hands_over && wakes_thread(*profile_, next) ? next : nullptr;
    read = hands_over && wakes_thread(*profile_, previous) ? previous : read;
    // Waking a thread takes about as long again as a dispatch.
    const TraceTime limit = read == nullptr
                                ? std::clamp(lost_lead_.time, dispatch_limit_, longest_dispatch)
                                : 2 * longest_dispatch;
    const TimeInterval gap{now(), launched};
    const auto calls = calls_during(*process_, thread, gap);
    if (without_known_cause(launched) -
            total_of(calls, [&](const Call& call) { return slow_time(call, gap); }) <=
        limit) {
      add_short_gap(calls, cause_of_short_gap(*profile_, launched, previous, next), sync);
    } else {
      add_idle(read == nullptr
                   ? AccountEntry{-forever}
                   : AccountEntry{now() + longest_dispatch, read->call, AccountPart::syncing});
      add_long_gap(calls, launched, launch, previous != nullptr);
    }
    lost_lead_ = read == nullptr ? lost_lead_ : LostLead{longest_latency, read->call};
  }

  /// The call's time in the gap, if that is too long to be a step on the way to the next launch.
  [[nodiscard]] TraceTime slow_time(const Call& call, const TimeInterval& gap) const {
    const TraceTime time = call.time.overlap(gap);
    const bool is_slow = profile_->role(call) == CallRole::synchronize
                             ? time > longest_latency && !profile_->shrinks_pool(call)
                             : time > longest_lookup && profile_->role(call) >= CallRole::other &&
                                   process_->work_of(call).empty();
    return is_slow ? time : TraceTime{};
  }

  /// `rest` is for the time that neither a slow call nor the round trip of `sync` explains.
  void add_short_gap(std::span<const Call> calls, const AccountEntry& rest, const Call* sync) {
    const auto add_rest = [&](TraceTime end) {
      if (sync != nullptr) {
        const TraceTime back = std::min(end, sync->time.end + longest_latency);
        add_idle({back, process_->index_of(*sync), AccountPart::syncing});
      }
      add_idle({end, rest.call, rest.part});
    };
    for (const Call& call : calls) {
      if (const TraceTime time = slow_time(call, {now(), rest.end}); time > TraceTime{}) {
        add_rest(call.time.start);
        add_idle(
            {now() + time, process_->index_of(call), part_of_call(*profile_, call, time, true)});
      }
    }
    add_rest(rest.end);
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
      const auto work = process_->work_of(call);
      const bool blocks = role == CallRole::synchronize || profile_->polls(call) ||
                          (role == CallRole::copy && profile_->waiting.waited(call)) ||
                          (!work.empty() && awaiting(*profile_, work.data()) == &call);
      sync = blocks && call.time.end > now() ? &call : sync;
      if (const TraceTime held = call.time.overlap(busy); blocks || allocates(role)) {
        total += held;
        if (held > longest.time) {
          longest = {held, process_->index_of(call),
                     blocks && !profile_->shrinks_pool(call) ? AccountPart::syncing
                                                             : AccountPart::allocating};
        }
      }
    }
    lost_lead_ = {std::min(lost_lead_.time + total, longest_lead), longest.call, longest.part};
    return sync;
  }

  /// The time from `now()` that no known cause explains.
  [[nodiscard]] TraceTime without_known_cause(TraceTime until) const {
    TraceTime left = until - now();
    for (auto each = causes_.begin() + next_cause_;
         each != causes_.end() && each->time.start < until; ++each) {
      left -= each->time.overlap({now(), until});
    }
    return left;
  }

  void add_long_gap(std::span<const Call> calls, TraceTime until, const Call* launch,
                    bool has_run) {
    const auto add_lull = [&](TraceTime end, const Call* following) {
      const bool compiling = end > now() && compilers_.ran_in({now(), end}, until);
      add_idle({end, following == nullptr ? GpuWork::no_call : process_->index_of(*following),
                compiling ? AccountPart::loading : AccountPart::outside_cuda, compiling});
    };
    for (const Call& call : calls) {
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
      while (next_cause_ < std::ssize(causes_) && causes_[next_cause_].time.end <= now()) {
        ++next_cause_;
      }
      const KnownCause cause =
          next_cause_ < std::ssize(causes_) ? causes_[next_cause_] : KnownCause{{forever, forever}};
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
  TraceTime dispatch_limit_;
  std::vector<KnownCause> causes_;
  /// The causes before this one have ended.
  std::ptrdiff_t next_cause_ = 0;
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
  TimeAccount account{std::move(ledger).entries(), phases.working};
  account.each_within(account.extent(), [&](const AccountEntry& entry, const TimeInterval& time) {
    account.whole[entry.part] += time.length();
    account.compiling += entry.compiling ? time.length() : TraceTime{};
  });
  account.steady = account.within(account.working);
  return account;
}

}  // namespace gputime::trace
