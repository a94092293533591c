#include "library/audit/timer_trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "harness/experiments/experiment_registry.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime::auditing {
namespace {

// A timer that answers quickly has averaged little, so it gets more trials.
constexpr Nanoseconds time_for_trials = 100ms;
constexpr int most_trials = 15;

/// A part of a Python traceback or a compiler's log would drown the report.
constexpr std::size_t longest_complaint = 200;

Execution execution_of(std::vector<device::LogEntry> kernels) {
  std::ranges::sort(kernels, {}, &device::LogEntry::start_ns);
  const auto since_start = [first = kernels.front().start_ns](std::uint64_t stamp) {
    return static_cast<double>(static_cast<std::int64_t>(stamp - first));
  };
  Execution execution;
  for (const device::LogEntry& kernel : kernels) {
    const double start = since_start(kernel.start_ns);
    const double end = since_start(kernel.end_ns);
    execution.sum += end - start;
    execution.busy += std::max(end - std::max(start, execution.span), 0.0);
    execution.span = std::max(execution.span, end);
  }
  return execution;
}

void add_answer(const TimerTrials& declared, double answer,
                const std::vector<Execution>& executions, Measurement& result) {
  const auto over_executions = [&](const auto& value) {
    return summarise(each_of(executions, value));
  };
  // Series hold integers, so an answer in any unit is stored as 12 digits and a power of ten.
  constexpr double digits = 12;
  constexpr double least_exponent = -100;
  const double exponent =
      std::max(answer == 0 ? 0 : std::ceil(std::log10(std::abs(answer))) - digits, least_exponent);
  const SampleSummary spans = over_executions(&Execution::span);
  for (const auto& [series, value] :
       {std::pair{declared.digits, answer / std::pow(10, exponent)},
        {declared.exponent, exponent},
        {declared.executions, static_cast<double>(spans.count)},
        {declared.witness, spans.median},
        {declared.shortest, spans.min},
        {declared.mean, spans.mean},
        {declared.longest, spans.max},
        {declared.sum, over_executions(&Execution::sum).median},
        {declared.least_busy, over_executions(&Execution::busy).min},
        {declared.least_idle,
         over_executions([](const Execution& each) { return each.span - each.busy; }).min}}) {
    result.add_number(series, std::llround(value));
  }
}

/// Returns the timer's answer. A copy of the work that outlives the call throws.
double call_timer(const WorkTimer& timer, WorkSource& source) {
  const auto mutex = std::make_shared<std::mutex>();
  const auto running = std::make_shared<bool>(true);
  const auto end_trial = [&](bool* flag) {
    const std::scoped_lock lock{*mutex};
    *flag = false;
  };
  // Ends the trial even if the timer throws.
  const std::unique_ptr<bool, decltype(end_trial)> trial{running.get(), end_trial};
  return timer([mutex, running, &source](CUstream_st* stream) {
    const std::scoped_lock lock{*mutex};
    if (!*running) {
      throw std::logic_error("gputime: the work was called after its timer had returned");
    }
    source.launch(stream);
  });
}

void take_trial(const TimerTrials& declared, WorkSource& source, const WorkTimer& timer,
                Measurement& result) {
  double answer = 0;
  std::string complaint;
  try {
    answer = call_timer(timer, source);
  } catch (const std::exception& error) {
    const std::string_view what = error.what();
    complaint =
        "it raised " + std::string{what.substr(0, std::min(what.find('\n'), longest_complaint))};
  }
  std::vector<Execution> executions;
  try {
    executions = executions_in(source.finish_trial());
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("the timer left the CUDA context unusable: {}{}{}",
                                         error.what(), complaint.empty() ? "" : "; ", complaint));
  }
  ++result[declared.trials];
  if (!complaint.empty()) {
    result.count_offender(declared.raised, complaint);
  } else if (!std::isfinite(answer)) {
    result.count_offender(declared.not_finite,
                          std::isnan(answer) ? "it answered with something that is not a number"
                                             : "it answered with an infinity");
  } else if (executions.empty()) {
    result.count_offender(declared.not_run, "it answered although the work never ran");
  } else {
    add_answer(declared, answer, executions, result);
  }
}

}  // namespace

std::vector<Execution> executions_in(std::span<const device::LogEntry> log) {
  // A part always runs in one stream's order, so its nth entry is of the call's nth execution.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> runs_of_part;
  std::map<std::pair<std::uint32_t, std::size_t>, std::vector<device::LogEntry>> kernels;
  std::size_t parts = 0;
  for (const device::LogEntry& entry : log) {
    const std::size_t run = runs_of_part[{entry.tag.call, entry.tag.part}]++;
    kernels[{entry.tag.call, run}].push_back(entry);
    parts = std::max<std::size_t>(parts, entry.tag.part + 1);
  }
  std::vector<Execution> executions;
  for (auto& [key, entries] : kernels) {
    if (entries.size() == parts) {
      executions.push_back(execution_of(std::move(entries)));
    }
  }
  return executions;
}

Measurement take_trials(Situation situation, WorkSource& source, const WorkTimer& timer,
                        const std::function<void()>& before_trial) {
  const TimerTrials declared{situation};
  return attempt(declared.experiment.id, [&](Measurement& result) {
    source.choose(situation, result);
    for (const Count& count : {declared.raised, declared.not_finite, declared.not_run}) {
      result[count] = 0;
    }
    const Nanoseconds start = host_now();
    const int cycle = info_of(situation).least_trials;
    int trial = 0;
    do {
      before_trial();
      source.start_trial(trial++);
      take_trial(declared, source, timer, result);
    } while (trial % cycle != 0 || (trial < most_trials && host_now() - start < time_for_trials));
  });
}

}  // namespace gputime::auditing
