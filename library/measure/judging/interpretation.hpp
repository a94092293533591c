#pragma once

#include <string>

#include "core/exit_code.hpp"
#include "gputime/timings.hpp"
#include "library/measure/judging/notices.hpp"

/// Derives the calibrated time and the notices from the record of a user's kernel.
namespace gputime::own {

/// A pure function of the record. Throws InputError if a part of it is missing.
[[nodiscard]] Timings timings_of(Record record);

/// The candidates of a ranking share one offset, so that it cancels in their differences.
enum class Offsets : std::uint8_t { by_shape, shared };

/// Like `timings_of`, but leaves `record` empty and throws std::domain_error. The preferred method
/// is the best if it has a calibrated time.
[[nodiscard]] Timings interpret(const Record& record, Offsets offsets = Offsets::by_shape,
                                std::optional<Method> preferred = std::nullopt);

[[nodiscard]] std::optional<Calibrated> calibrated_by(Method method, const Timings& timings);

/// `unfinished` if the kernel was not timed whole, and `inconclusive` if it had to share the GPU.
[[nodiscard]] ExitCode exit_code_of(const Timings& timings);

/// "saxpy", or "saxpy, flushed L2, sustained". Only kernels with the same label are compared.
[[nodiscard]] std::string label_of(const Timings& timings);

[[nodiscard]] Samples samples_ns(const Timing& timing);

}  // namespace gputime::own
