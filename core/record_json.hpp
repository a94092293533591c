#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "core/record.hpp"

namespace gputime {

using Json = nlohmann::ordered_json;

// The parts of a record. Reading throws InputError with the key at fault.
void to_json(Json& json, const Gpu& gpu);
void to_json(Json& json, const Software& software);
void to_json(Json& json, const Host& host);
void to_json(Json& json, const AuditSubject& timer);
void to_json(Json& json, const Measurement& measurement);
void from_json(const Json& json, Gpu& gpu);
void from_json(const Json& json, Software& software);
void from_json(const Json& json, Measurement& measurement);

/// Compact unless indented. Bytes that are not UTF-8 become U+FFFD, so a strange host name or
/// error text cannot lose a run.
[[nodiscard]] std::string dump(const Json& json, int indent = -1);

inline constexpr int record_format_version = 1;

/// JSON with one measurement a line.
[[nodiscard]] std::string serialise(const Record& record);
/// The texts of records that follow each other, as in JSON Lines. Any other text between them is an
/// entry too, for `parse_record` to refuse. Never empty.
[[nodiscard]] std::vector<std::string> split_records(const std::string& text);
/// Throws InputError that names the cause.
[[nodiscard]] Record parse_record(std::string_view text);

}  // namespace gputime
