#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "harness/supervisor/supervisor.hpp"
#include "judge/policy/policy.hpp"
#include "suites/faults.hpp"

namespace gputime::cli {

/// Joins the catalogue to the harness, for the commands that use a GPU.
class Measuring {
 public:
  /// Catches interrupts from here on, and lists the GPUs.
  explicit Measuring(MeasureOptions options);

  [[nodiscard]] const Inventory& inventory() const { return inventory_; }
  /// The chosen GPUs. Throws, with the cause, if there are none. The message points to the
  /// command that needs only a saved record.
  [[nodiscard]] std::vector<Gpu> gpus(std::string_view offline = "`gputime report`") const;
  /// Why the fault must not be injected on one of `gpus()`. Empty if it may be.
  [[nodiscard]] std::string objection(const FaultInfo& fault, const Gpu& gpu) const;

  /// Measures what the matching checks need, with further rounds for those that are undecided.
  [[nodiscard]] Record checks(const Gpu& gpu, const std::vector<std::string>& patterns, Level level,
                              const FaultInfo* fault = nullptr, const Policy& policy = {}) const;
  [[nodiscard]] Record experiments(const Gpu& gpu, const Request& request) const {
    return measure(supervisor(request.level), gpu, request);
  }
  /// The same for a timer, with each round in a Python process of its own.
  [[nodiscard]] Record audit(const Gpu& gpu, const AuditSubject& timer, const Policy& policy) const;

  [[nodiscard]] Nanoseconds run_limit() const { return supervisor(Level::quick).run_limit; }

 private:
  [[nodiscard]] Supervisor supervisor(Level level) const;
  /// Shows progress if standard error is a terminal.
  [[nodiscard]] Record measure(Supervisor running, const Gpu& gpu, Request request) const;

  MeasureOptions options_;
  Inventory inventory_;
};

}  // namespace gputime::cli
