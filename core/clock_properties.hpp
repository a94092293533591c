#pragma once

#include "core/evidence.hpp"

/// What a record shows of each clock.
namespace gputime {

/// %globaltimer steps by this much before Hopper, and by 32 ns since.
inline constexpr double coarsest_healthy_step_ns = 1024;
/// Events on a B200 are reported to step by 1.95 to 2.05 µs, though its %globaltimer is fine. This
/// also allows for readings that scatter around their step.
inline constexpr double coarsest_event_step_ns = 2200;

/// The smallest step between the clock's readings, not counting their scatter around coarse steps.
/// Infinity if it never moved. Throws std::domain_error if the record has no readings.
[[nodiscard]] double clock_step(const Evidence& evidence, Clock clock);
/// The step of the GPU's clock while another clock times a kernel. Before Hopper it is 1 µs, but
/// 32 ns while CUPTI traces.
[[nodiscard]] double witness_step(const Evidence& evidence, Clock timing);

/// The clock's relative rate error against the host's raw clock; positive if it runs fast. Throws
/// std::domain_error if the record has no samples.
[[nodiscard]] Estimate rate_error(const Evidence& evidence, Clock clock);

}  // namespace gputime
