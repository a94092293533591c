#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/situations.hpp"
#include "gputime/gputime.hpp"
#include "library/audit/logged_work.hpp"

namespace gputime::auditing {

/// The work that a timer is given. Each function throws if CUDA fails.
class WorkSource {
 public:
  virtual ~WorkSource() = default;

  /// Chooses the work, and runs it once so that no timer sees its kernels load.
  virtual void choose(Situation situation, Measurement& result) = 0;
  /// Trials are numbered from 0 within a situation's round.
  virtual void start_trial(int trial) = 0;
  /// One call of the work. Any thread may make it.
  virtual void launch(CUstream_st* stream) = 0;
  /// Waits for the device, and returns this trial's witnesses.
  [[nodiscard]] virtual std::vector<device::LogEntry> finish_trial() = 0;
};

/// Every situation's work, in the current context. A call only queues work, so that it can be
/// captured in a graph or held behind a gate.
[[nodiscard]] std::unique_ptr<WorkSource> make_witnessed_work();

/// One run of a call of the work, in nanoseconds.
struct Execution {
  double span = 0;
  double sum = 0;
  /// The time in which at least one of its kernels ran.
  double busy = 0;
};

/// Groups kernels into executions. An execution that lacks a kernel is left out.
[[nodiscard]] std::vector<Execution> executions_in(std::span<const device::LogEntry> log);

/// One round of one situation. `before_trial` is called before each call of the timer. An error of
/// CUDA gives a measurement with that error. What the timer throws is passed on only if it is not a
/// std::exception.
[[nodiscard]] Measurement take_trials(Situation situation, WorkSource& source,
                                      const WorkTimer& timer,
                                      const std::function<void()>& before_trial);

}  // namespace gputime::auditing
