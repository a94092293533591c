#pragma once

#include "core/record.hpp"

namespace gputime {

/// Throws InputError for a value that no run writes and that judging would ignore, such as a round
/// number out of range. Absurd durations are accepted, because a bad driver does produce them.
void validate(const Record& record);

}  // namespace gputime
