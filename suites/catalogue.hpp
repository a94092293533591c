#pragma once

#include <climits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "suites/check.hpp"

namespace gputime {

using Catalogue = std::vector<Check>;

/// Every suite's checks, declared for these kernels.
[[nodiscard]] Catalogue declare_checks(std::span<const Kernel> kernels);
/// The checks of the canonical kernels.
[[nodiscard]] const Catalogue& catalogue();
/// The checks of somebody's timer. They have catalogue versions of their own.
[[nodiscard]] const Catalogue& audit_catalogue();
/// The catalogue that a user's pattern is about. Only a pattern that starts with the name of the
/// audit's suite is about its checks, so `*` selects those of a run.
[[nodiscard]] const Catalogue& catalogue_for(std::string_view pattern);

/// The latest `since` of any check or experiment.
[[nodiscard]] int catalogue_version(const Catalogue& checks = catalogue());

/// A shell glob. A suite's or a claim's name matches all of its checks.
[[nodiscard]] bool matches(const std::string& pattern, const std::string& id);

using Selection = std::vector<const Check*>;

/// The checks that some pattern matches, within a level and a catalogue version.
[[nodiscard]] Selection select(const std::vector<std::string>& patterns, Level level,
                               int version = INT_MAX, const Catalogue& checks = catalogue());

/// The same for a user's patterns: throws InputError, with a suggestion, if one matches nothing.
[[nodiscard]] Selection select_strictly(const std::vector<std::string>& patterns, Level level,
                                        const Catalogue& checks = catalogue());

/// All that a run must measure for these checks.
[[nodiscard]] std::vector<Experiment> needs_of(const Selection& checks);

}  // namespace gputime
