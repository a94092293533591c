#include <unistd.h>

#include <iostream>

#include "cli/commands.hpp"
#include "cli/measuring.hpp"
#include "core/errors.hpp"
#include "core/files.hpp"
#include "harness/system/interrupt.hpp"
#include "judge/fleet/fleet_builder.hpp"
#include "judge/run/judge.hpp"
#include "reports/run/run_report.hpp"
#include "reports/selftest/selftest_report.hpp"

namespace gputime::cli {

ExitCode selftest(const SelftestOptions& options) {
  const std::vector<Trial> trials = plan_trials(options.faults, options.level);
  if (!options.out.empty()) {
    prepare_folder(options.out);
  }
  const Measuring measuring(options.measure);
  const Gpu gpu = measuring.gpus().front();
  const Style style = Style::for_descriptor(STDOUT_FILENO);
  const auto measure = [&](const std::vector<std::string>& checks, Level level,
                           const FaultInfo* fault) {
    Record record = measuring.checks(gpu, checks, level, fault);
    if (!options.out.empty()) {
      save_record(record, options.out);
    }
    if (interrupted()) {
      throw std::runtime_error("interrupted");
    }
    return judge(std::move(record));
  };

  SelftestTally tally;
  for (const auto& level : levels) {
    if (const auto checks = control_checks(trials, level.value); !checks.empty()) {
      const Judgement control = measure(checks, level.value, nullptr);
      tally.control = worse(tally.control, control.exit_code());
      std::cout << (control.exit_code() == ExitCode::pass
                        ? control_text(control)
                        : text_of(RunReport{fleet_of(control)}.document(), style));
    }
  }
  std::cout << '\n';
  for (const Trial& trial : trials) {
    if (const std::string objection = measuring.objection(*trial.fault, gpu); !objection.empty()) {
      ++tally.skipped;
      std::cout << skip_text(trial, objection);
      continue;
    }
    ++tally.trials;
    TrialResult result;
    try {
      const Judgement faulty = measure(trial.checks, trial.level, trial.fault);
      result = trial.fault->symptom == Symptom::regression
                   ? judge_trial_against(measure(trial.checks, trial.level, nullptr), faulty)
                   : judge_trial(trial, faulty);
    } catch (const Unsupported& obstacle) {
      result.obstacle = obstacle.what();
    }
    tally.caught += result.caught ? 1 : 0;
    std::cout << trial_text(trial, result, style) << std::flush;
  }
  std::cout << tally_text(tally);
  return tally.exit_code();
}

}  // namespace gputime::cli
