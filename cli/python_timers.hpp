#pragma once

#include <string>
#include <vector>

#include "core/record.hpp"

/// The timers of `gputime audit` are Python functions, which the package's worker loads.
namespace gputime::cli {

/// The command that starts that worker, under GPUTIME_PYTHON or else the `python3` on the PATH.
[[nodiscard]] std::vector<std::string> audit_worker_command(
    const std::vector<std::string>& arguments);

/// Looks up adapters and MODULE:FUNCTION names, or all adapters if there is no name. Throws
/// InputError for a name that cannot be loaded, and std::runtime_error if Python lacks the package
/// or does not answer within the limit.
/// Only an adapter has a unit. Standard error says why any other adapter is left out.
[[nodiscard]] std::vector<AuditSubject> find_timers(const std::vector<std::string>& names,
                                                    Nanoseconds limit);

}  // namespace gputime::cli
