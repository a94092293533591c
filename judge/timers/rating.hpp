#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "judge/fleet/fleet.hpp"
#include "reports/document/document.hpp"

/// Which timer to believe, worked out from the readings and the verdicts.
namespace gputime {

[[nodiscard]] std::optional<Excess> excess_of(const Evidence& evidence, Method method);

/// Globs for the checks that a method's readings rest on.
[[nodiscard]] std::vector<std::string> checks_behind(Method method);

enum class Standing : std::uint8_t {
  sound,     ///< It was held against the witness, and all of its checks pass.
  unproven,  ///< None fails, but some are waived or undecided, or there were none.
  unsound,   ///< One fails.
};

[[nodiscard]] std::string_view name(Standing standing);

struct TimerRating {
  const MethodInfo* method;
  /// The median and the worst among the records. Nothing if it was not measured.
  std::optional<Excess> excess;
  Standing standing = Standing::unproven;
  std::size_t passed = 0;
  std::vector<std::string> failed;
  std::size_t undecided = 0;
  /// The sound one that reads nearest to the witness.
  bool best = false;
};

/// One for each method that times the kernel, which `host` does not.
[[nodiscard]] std::vector<TimerRating> rate_timers(const Fleet& fleet);

/// "✓ passes 31 checks"
[[nodiscard]] Text status_of(const TimerRating& rating);

/// Empty if no method was measured.
[[nodiscard]] Section timers_section(const Fleet& fleet);

}  // namespace gputime
