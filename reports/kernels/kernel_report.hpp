#pragma once

#include <vector>

#include "gputime/timings.hpp"
#include "record/inputs.hpp"
#include "reports/document/formats.hpp"

/// Reports on users' own kernels. Their records have no checks, so nothing here is a violation.
namespace gputime::own {

inline constexpr int report_format_version = 1;

class KernelReport final : public Subject {
 public:
  /// Each must have its record.
  explicit KernelReport(std::vector<Timings> kernels, std::vector<BadInput> bad_inputs = {})
      : kernels_(std::move(kernels)), bad_inputs_(std::move(bad_inputs)) {}

  /// `unfinished` if a kernel was not timed, and `inconclusive` if one had to share the GPU.
  [[nodiscard]] ExitCode exit_code() const;

  [[nodiscard]] Document document() const override;
  [[nodiscard]] std::vector<TestCase> test_cases() const override;
  void rows(const RowSink& sink) const override;
  void json(std::ostream& out) const override;

 private:
  std::vector<Timings> kernels_;
  std::vector<BadInput> bad_inputs_;
};

/// "saxpy", or "saxpy, flushed L2".
[[nodiscard]] std::string label_of(const Timings& timings);
/// "4.12 µs ± 96 ns", or "under 160 ns" for a time that is too short to resolve.
[[nodiscard]] std::string describe(const Calibrated& calibrated);
[[nodiscard]] Samples samples_ns(const Timing& timing);

}  // namespace gputime::own
