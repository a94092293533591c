#pragma once

#include <vector>

#include "gputime/timings.hpp"
#include "library/measure/judging/work_record.hpp"

/// Finds what changes the meaning of a kernel's readings.
namespace gputime::own {

inline constexpr auto notice_kinds = std::to_array<Named<Notice::Kind>>({
    {Notice::Kind::synchronizes, "synchronizes"},
    {Notice::Kind::launches_nothing, "launches_nothing"},
    {Notice::Kind::other_stream, "other_stream"},
    {Notice::Kind::several_kernels, "several_kernels"},
    {Notice::Kind::not_inspected, "not_inspected"},
    {Notice::Kind::gpu_shared, "gpu_shared"},
    {Notice::Kind::unsteady, "unsteady"},
    {Notice::Kind::methods_disagree, "methods_disagree"},
    {Notice::Kind::launch_failed, "launch_failed"},
    {Notice::Kind::does_less_later, "does_less_later"},
    {Notice::Kind::calls_differ, "calls_differ"},
    {Notice::Kind::host_bound, "host_bound"},
    {Notice::Kind::clock_moved, "clock_moved"},
});

/// What the work does, which decides the methods that can see it.
[[nodiscard]] std::vector<Notice> notices_on_work(const WorkRecord& work);

/// Whether an inspection has shown that the work does nothing on the GPU.
[[nodiscard]] bool is_shown_idle(const WorkRecord& work);
/// Whether the work runs on another stream, or may do so because its own stream is idle.
[[nodiscard]] bool may_leave_its_stream(const WorkRecord& work);

/// What happened while the chosen method took its samples.
[[nodiscard]] std::vector<Notice> notices_on_samples(const WorkRecord& work, Method method);

/// Why the time cannot be compared with another, or an empty string.
[[nodiscard]] std::string_view objection_to_comparing(const Timings& timings);

}  // namespace gputime::own
