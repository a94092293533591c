#pragma once

#include <cstdint>
#include <vector>

#include "trace/analysis/account/host_compilers.hpp"
#include "trace/analysis/account/known_causes.hpp"
#include "trace/analysis/account/phases.hpp"

namespace gputime::trace {

/// Writes the entries of an account from left to right, and decides what each idle gap is due to.
class AccountLedger {
 public:
  AccountLedger(const Profile& profile, const ProgramPhases& phases);

  [[nodiscard]] TraceTime now() const { return entries_.empty() ? -forever : entries_.back().end; }
  /// Does nothing if the entry ends before `now()`.
  void add(const AccountEntry& entry);
  /// Accounts for the GPU's idle time from `now()`. `previous` is the work that ended last, and
  /// `next` the one that starts at `until`. Either may be null.
  void add_gap(TraceTime until, const GpuWork* previous, const GpuWork* next);

  [[nodiscard]] std::vector<AccountEntry> finish() && { return std::move(entries_); }

 private:
  /// The time for which the host was held up while the GPU still had work. Without that, the host
  /// would have been ahead by this much, and its next launches would have come in time.
  struct LostLead {
    TraceTime time{};
    std::uint32_t call = GpuWork::no_call;
    AccountPart part = AccountPart::syncing;
  };

  /// The part of a gap in which the host had yet to launch `next`.
  void add_late_launch(TraceTime launched, const GpuWork* previous, const GpuWork* next);
  /// Looks at the thread's calls since the GPU last waited for a launch, and adds to `lost_lead_`.
  /// Returns the last call that synchronized with the GPU's last work, or null.
  const Call* review_calls(std::uint32_t thread, TraceTime until);
  [[nodiscard]] TraceTime without_known_cause(TraceTime until) const;
  void add_long_gap(std::uint32_t thread, TraceTime until, const Call* launch, bool has_run);
  /// Adds the entry, except where a known cause explains the time.
  void add_idle(const AccountEntry& entry);
  /// Adds the entry, but as start-up where it lies outside the program's main work.
  void add_in_phase(const AccountEntry& entry);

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

}  // namespace gputime::trace
