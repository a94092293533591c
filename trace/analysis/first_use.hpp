#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

struct Profile;

/// Host time by its cause, with none counted twice.
struct Split {
  [[nodiscard]] Time& operator[](CostKind kind) { return parts.at(static_cast<std::size_t>(kind)); }
  [[nodiscard]] Time operator[](CostKind kind) const {
    return parts.at(static_cast<std::size_t>(kind));
  }
  Split& operator+=(const Split& other) {
    std::ranges::transform(parts, other.parts, parts.begin(), std::plus{});
    return *this;
  }
  [[nodiscard]] Time total() const { return parts[0] + parts[1] + parts[2]; }
  [[nodiscard]] CostKind greatest() const {
    return static_cast<CostKind>(std::ranges::max_element(parts) - parts.begin());
  }

  std::array<Time, cost_kinds.size()> parts{};
};

/// What a call paid for loading, JIT and the profiler, by CUPTI's records.
struct Payment {
  const Call* call = nullptr;
  Split split;
};

/// In the order of `Process::calls`. Needs the profile's roles and waits.
[[nodiscard]] std::vector<Payment> payments_of(const Profile& profile);

/// What was paid once, in a launch or in its thread's calls since the launch before.
struct FirstUse {
  /// The medians of the same kernel's launches that were not first.
  struct Later {
    Time launch;
    Time run;
  };

  /// Null if no launch followed.
  const Work* kernel = nullptr;
  /// The call that paid most.
  const Call* payer = nullptr;
  Split split;
  /// The part of the profiler's share that CUPTI has no record of.
  Time inferred{};
  /// Whether it is the first of the few launches for which tracing was on.
  bool opens_brief_window = false;
  /// Whether, besides, its kernel ran only this once, and it paid most for the profiler.
  bool single_shot = false;
  std::optional<Later> later;
};

/// Needs the profile's payments.
[[nodiscard]] std::vector<FirstUse> first_uses_of(const Profile& profile);

}  // namespace gputime::trace
