#pragma once

#include <string>

#include "gputime/timings.hpp"
#include "judge/exit_code.hpp"
#include "record/inputs.hpp"
#include "record/own_kernel.hpp"
#include "record/statistics.hpp"

/// Derives the calibrated time and the notices from the record of a user's kernel.
namespace gputime::own {

inline constexpr auto caches =
    std::to_array<Named<Cache>>({{Cache::warm, "warm"}, {Cache::flushed, "flushed"}});

inline constexpr auto notice_kinds = std::to_array<Named<Notice::Kind>>({
    {Notice::Kind::synchronizes, "synchronizes"},
    {Notice::Kind::launches_nothing, "launches_nothing"},
    {Notice::Kind::other_stream, "other_stream"},
    {Notice::Kind::several_kernels, "several_kernels"},
    {Notice::Kind::not_inspected, "not_inspected"},
    {Notice::Kind::gpu_shared, "gpu_shared"},
    {Notice::Kind::unsteady, "unsteady"},
    {Notice::Kind::methods_disagree, "methods_disagree"},
});

/// A pure function of the record. Throws InputError if a part of it is missing.
[[nodiscard]] Timings timings_of(Record record);

/// `unfinished` if the kernel was not timed, and `inconclusive` if it had to share the GPU.
[[nodiscard]] ExitCode exit_code_of(const Timings& timings);

/// "saxpy", or "saxpy, flushed L2". Only kernels with the same label are compared.
[[nodiscard]] std::string label_of(const Timings& timings);

[[nodiscard]] constexpr double in_ns(Microseconds duration) { return duration.count() * 1e3; }
[[nodiscard]] constexpr Microseconds from_ns(double nanoseconds) {
  return Microseconds{nanoseconds / 1e3};
}
[[nodiscard]] Samples samples_ns(const Timing& timing);

struct TimedKernels {
  /// Each has its record.
  std::vector<Timings> kernels;
  std::vector<BadInput> bad_inputs;

  [[nodiscard]] ExitCode exit_code() const;
};

}  // namespace gputime::own
