#pragma once

#include <optional>

#include "core/experiments.hpp"
#include "harness/cupti/decoder.hpp"

namespace gputime::cupti {

/// The fields that profilers read from a record, besides its times. Nothing for other records.
[[nodiscard]] std::optional<Description> describe(const DecodedRecord& record);

/// What the record of one tagged call, or of one named range, must say.
struct ExpectedRecord {
  std::string_view type;
  /// A field that is listed more than once may have any of those values.
  std::multimap<std::string_view, std::string> fields;
  /// Which of the program's streams it ran on. CUPTI numbers streams in its own way, so this holds
  /// only that one stream has one id, and that two streams have two.
  std::optional<int> stream;
};

/// Record n belongs to the call with tag n. This calls no CUDA, so it is tested without a GPU.
void compare_fields(const ActivityLog& log, const std::vector<ExpectedRecord>& expected,
                    const experiment::TraceFields& declared, Measurement& result);

}  // namespace gputime::cupti
