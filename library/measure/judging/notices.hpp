#pragma once

#include <vector>

#include "gputime/timings.hpp"
#include "library/measure/judging/work_record.hpp"

/// Finds what changes the meaning of a kernel's readings.
namespace gputime::own {

/// What the work does, which decides the methods that can see it.
[[nodiscard]] std::vector<Notice> notices_on_work(const WorkRecord& work);

/// Whether an inspection has shown that the work does nothing on the GPU.
[[nodiscard]] bool is_shown_idle(const WorkRecord& work);
/// Whether the work runs on another stream, or may do so because its own stream is idle.
[[nodiscard]] bool may_leave_its_stream(const WorkRecord& work);

/// What happened while the best method took its samples, and what its time does not say.
[[nodiscard]] std::vector<Notice> notices_on_result(const WorkRecord& work, const Timings& timings);

/// Why the time cannot be compared with another, or an empty string.
[[nodiscard]] std::string_view objection_to_comparing(const Timings& timings);

}  // namespace gputime::own
