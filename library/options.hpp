#pragma once

#include <string_view>

#include "gputime/gputime.hpp"

namespace gputime::own {

/// Throws std::invalid_argument, which names the function and the complaint, unless it `holds`.
void require_argument(std::string_view function, bool holds, std::string_view complaint);
/// These throw in the same way.
void validate_name(std::string_view function, const std::string& name);
void validate_options(std::string_view function, const Options& options);

/// The options of the C interface. Throws std::invalid_argument, which names the key at fault.
[[nodiscard]] Options options_from_json(std::string_view text);
[[nodiscard]] AuditOptions audit_options_from_json(std::string_view text);

}  // namespace gputime::own
