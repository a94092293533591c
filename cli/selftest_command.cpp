#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "cli/commands.hpp"
#include "cli/measuring.hpp"
#include "harness/system/interrupt.hpp"
#include "judge/compare/comparison.hpp"
#include "judge/run/judge.hpp"
#include "record/files.hpp"
#include "reports/common/phrases.hpp"
#include "reports/run/run_text.hpp"
#include "suites/catalogue.hpp"

namespace gputime::cli {
namespace {

/// A fault, and the checks of one level that say they catch it.
struct Trial {
  const FaultInfo* fault;
  Level level;
  std::vector<std::string> checks;
};

std::vector<Trial> plan_trials(const SelftestOptions& options) {
  const auto patterns = options.faults.empty() ? std::vector<std::string>{"*"} : options.faults;
  const auto names = [](const std::string& pattern, const FaultInfo& fault) {
    return fnmatch(pattern.c_str(), std::string{fault.name}.c_str(), 0) == 0;
  };
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(faults,
                             [&](const FaultInfo& fault) { return names(pattern, fault); })) {
      static_cast<void>(fault_named(pattern));
    }
  }
  std::vector<Trial> trials;
  for (const FaultInfo& fault : faults) {
    if (std::ranges::none_of(patterns,
                             [&](const std::string& each) { return names(each, fault); })) {
      continue;
    }
    for (const Level level : {Level::quick, Level::full}) {
      Trial trial{&fault, level};
      for (const Check* check : select({"*"}, options.level)) {
        if (check->level == level && std::ranges::count(check->faults, fault.value) > 0) {
          trial.checks.push_back(check->id);
        }
      }
      if (level == Level::quick && fault.expected == Verdict::pass) {
        // No check knows what a launch should cost. This one records the launches for `compare`.
        trial.checks = {"streams.no_stalls"};
      }
      if (!trial.checks.empty()) {
        trials.push_back(std::move(trial));
      }
    }
  }
  if (trials.empty()) {
    throw InputError("no check of this level catches those faults");
  }
  return trials;
}

/// "agreement.order ×13, clocks.rate.gpu"
std::string abridge(const Trial& trial) {
  std::vector<std::string> ids;
  for (const Check* check : select(trial.checks, trial.level)) {
    ids.push_back(check->id);
  }
  return fmt::format("{}", fmt::join(by_family(ids), ", "));
}

/// What the checks said that they should not have; empty if all of them caught the fault.
std::string missed_by_checks(const FaultInfo& fault, const Judgement& judgement) {
  std::string missed;
  for (const Outcome& outcome : judgement.outcomes) {
    const bool absent_here =
        outcome.verdict == Verdict::unsupported && !outcome.figure && !outcome.required;
    if (outcome.verdict != fault.expected && !absent_here) {
      missed += fmt::format("{} says {}\n{}", outcome.id, name(outcome.verdict), describe(outcome));
    }
  }
  return missed.empty() && judgement.count(fault.expected) == 0 ? "no check for it can run here\n"
                                                                : missed;
}

class Selftest {
 public:
  explicit Selftest(const SelftestOptions& options)
      : out_(options.out), measuring_(options.measure), gpu_(measuring_.gpus().front()) {}

  /// A check that fails without the fault proves nothing by failing with it.
  [[nodiscard]] ExitCode control(const std::vector<Trial>& trials, Level level) const {
    std::vector<std::string> checks;
    for (const Trial& trial : trials) {
      if (trial.level == level) {
        checks.insert(checks.end(), trial.checks.begin(), trial.checks.end());
      }
    }
    if (checks.empty()) {
      return ExitCode::pass;
    }
    std::ranges::sort(checks);
    checks.erase(std::ranges::unique(checks).begin(), checks.end());
    const Judgement judgement = measure(checks, level, Fault::none);
    if (judgement.exit_code() == ExitCode::pass) {
      std::cout << fmt::format("Without a fault, at the {} level: {} pass.\n", name(level),
                               judgement.count(Verdict::pass));
    } else {
      std::cout << render_text(judgement, style_)
                << "These checks do not pass without a fault, so they can prove nothing here.\n";
    }
    return judgement.exit_code();
  }

  [[nodiscard]] bool caught(const Trial& trial) const {
    const FaultInfo& fault = *trial.fault;
    const Judgement judgement = measure(trial.checks, trial.level, fault.value);
    const bool by_comparing = fault.expected == Verdict::pass;
    const std::string missed =
        by_comparing ? missed_by_compare(trial, judgement) : missed_by_checks(fault, judgement);
    const std::string catcher = by_comparing
                                    ? "a regression in gputime compare"
                                    : fmt::format("{}: {}", name(fault.expected), abridge(trial));
    std::cout << fmt::format("{} {:<22} {} ({}{})\n{:30}{}\n{}",
                             missed.empty() ? style_.as(Verdict::pass, "caught")
                                            : style_.as(Verdict::fail, "MISSED"),
                             fault.name, fault.summary,
                             fault.means == Means::bent ? "bent" : "provoked",
                             trial.level == Level::full ? ", full level" : "", "",
                             style_.faint(catcher), missed)
              << std::flush;
    return missed.empty();
  }

 private:
  [[nodiscard]] std::string missed_by_compare(const Trial& trial, const Judgement& faulty) const {
    const auto comparison =
        comparing::compare(measure(trial.checks, trial.level, Fault::none), faulty);
    return comparison.exit_code() == ExitCode::violation ? "" : "compare sees no regression\n";
  }

  [[nodiscard]] Judgement measure(const std::vector<std::string>& checks, Level level,
                                  Fault fault) const {
    Record record = measuring_.checks(gpu_, checks, level, fault);
    if (!out_.empty()) {
      save_record(record, out_);
    }
    if (interrupted()) {
      throw std::runtime_error("interrupted");
    }
    return judge(std::move(record));
  }

  std::string out_;
  Measuring measuring_;
  Gpu gpu_;
  Style style_ = Style::for_descriptor(STDOUT_FILENO);
};

}  // namespace

ExitCode selftest(const SelftestOptions& options) {
  const std::vector<Trial> trials = plan_trials(options);
  if (!options.out.empty()) {
    prepare_folder(options.out);
  }
  const Selftest test(options);
  ExitCode code = test.control(trials, Level::quick);
  code = worse(code, test.control(trials, Level::full));
  std::cout << '\n';
  const auto hits =
      std::ranges::count_if(trials, [&](const Trial& trial) { return test.caught(trial); });
  std::cout << fmt::format("\n{} of {} trials caught their fault.\n", hits, trials.size());
  return worse(code, hits == std::ssize(trials) ? ExitCode::pass : ExitCode::violation);
}

}  // namespace gputime::cli
