#pragma once

#include <cupti.h>

#include <optional>

#include "harness/cupti/activity.hpp"

namespace gputime::cupti {

/// The fields that profilers read from a record, besides its times. Nothing for other records.
[[nodiscard]] std::optional<Description> describe(const CUpti_Activity& record);

}  // namespace gputime::cupti
