#include "trace/analysis/account/account.hpp"

#include "trace/analysis/account/ledger.hpp"
#include "trace/analysis/order.hpp"
#include "trace/analysis/profile.hpp"

namespace gputime::trace {
namespace {

/// Follows the GPU through its work, which must come in the order of its start.
class GpuSweep {
 public:
  explicit GpuSweep(AccountLedger& ledger) : ledger_(&ledger) {}

  void start(const GpuWork& work) {
    advance(work.time.start, &work);
    for (const GpuWork** latest : {&last_, work.is_kernel ? &last_kernel_ : &last_copy_}) {
      if (*latest == nullptr || (*latest)->time.end < work.time.end) {
        *latest = &work;
      }
    }
  }

  void advance(TraceTime until, const GpuWork* next) {
    if (last_kernel_ != nullptr) {
      ledger_->add(
          {std::min(last_kernel_->time.end, until), GpuWork::no_call, AccountPart::computing});
    }
    if (last_copy_ != nullptr) {
      ledger_->add({std::min(last_copy_->time.end, until), last_copy_->call, AccountPart::copying});
    }
    if (ledger_->now() < until) {
      ledger_->add_gap(until, last_, next);
    }
  }

 private:
  AccountLedger* ledger_;
  /// Of the work that has started, these end last.
  const GpuWork* last_ = nullptr;
  const GpuWork* last_kernel_ = nullptr;
  const GpuWork* last_copy_ = nullptr;
};

}  // namespace

PartTimes TimeAccount::within(TimeInterval interval) const {
  PartTimes times;
  each_within(interval, [&](const AccountEntry& entry, const TimeInterval& time) {
    times[entry.part] += time.length();
  });
  return times;
}

TimeInterval TimeAccount::extent() const {
  return entries.empty() ? TimeInterval{} : TimeInterval{entries.front().end, entries.back().end};
}

TimeAccount account_of(const Profile& profile) {
  const auto by_start = work_by_start(*profile.process);
  const ProgramPhases phases = phases_of(profile, by_start);
  AccountLedger ledger(profile, phases);
  auto work = by_start.begin();
  for (const TimeInterval& period : traced_periods(*profile.process)) {
    ledger.add({period.start, GpuWork::no_call, AccountPart::paused});
    GpuSweep sweep(ledger);
    for (; work != by_start.end() && (*work)->time.start <= period.end; ++work) {
      sweep.start(**work);
    }
    sweep.advance(period.end, nullptr);
  }
  TimeAccount account{.entries = std::move(ledger).finish(), .working = phases.working};
  account.whole = account.within({-forever, forever});
  account.steady = account.within(account.working);
  account.each_within(account.extent(), [&](const AccountEntry& entry, const TimeInterval& time) {
    account.compiling += entry.compiling ? time.length() : TraceTime{};
  });
  return account;
}

}  // namespace gputime::trace
