#pragma once

#include <functional>
#include <vector>

#include "core/inputs.hpp"
#include "judge/fleet/coverage.hpp"
#include "judge/policy/policy.hpp"
#include "judge/verdict.hpp"
#include "library/audit/judging/timer_audit.hpp"
#include "library/measure/judging/timed_kernels.hpp"

namespace gputime::cli {

/// What `load_and_judge` returns. The judgements of runs go to its sink instead.
struct Loaded {
  std::size_t runs = 0;
  /// The records of users' own kernels, and those of audits, in the order of their files.
  own::TimedKernels timed;
  std::vector<auditing::TimerAudit> audits;
  std::vector<BadInput> bad;
  Extent extent = Extent::whole_fleet;
};

/// May be called from several threads at once.
using JudgementSink = std::function<void(std::size_t index, Judgement judgement)>;

/// Also names each bad input on standard error, as the report may go where nobody reads it.
[[nodiscard]] Loaded load_and_judge(const Inputs& inputs, const Policy& policy,
                                    const JudgementSink& sink);

/// Throws FileError if a saved trace was given in place of a record or a program.
void refuse_trace(const std::filesystem::path& path);

/// Throws InputError if a policy was given. Own kernels have no checks, so the policy would seem to
/// pass although nothing was checked.
void refuse_policy_for_kernels(const std::string& policy_path);

}  // namespace gputime::cli
