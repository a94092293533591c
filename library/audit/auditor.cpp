#include "library/audit/auditor.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <set>

#include "harness/experiments/sentinel.hpp"
#include "harness/methods/clock_reads.hpp"
#include "harness/supervisor/protocol.hpp"
#include "judge/run/steering.hpp"
#include "library/audit/judging/timer_audit.hpp"
#include "library/audit/witnessed_work.hpp"
#include "library/measure/recording.hpp"
#include "reports/document/escape.hpp"
#include "reports/document/terminal.hpp"

namespace gputime::auditing {
namespace {

/// The work, and the sentinel that watches for disturbances between its situations.
class AuditBench {
 public:
  AuditBench(const WorkTimer& timer, const Gpu& gpu)
      : timer_(&timer), sentinel_(bench_, gpu.uuid) {}

  [[nodiscard]] Measurement take(Situation situation, const std::function<void()>& before_trial) {
    return take_trials(situation, work_, *timer_, before_trial);
  }
  /// Throws if the context is unusable.
  void look() {
    CUDA_CHECK(cudaDeviceSynchronize());
    sentinel_.look();
  }
  /// Needs a look since the last time.
  [[nodiscard]] Measurement conditions() { return sentinel_.report(); }

 private:
  const WorkTimer* timer_;
  Bench bench_{Level::quick, 0};
  Sentinel sentinel_;
  WitnessedWork work_;
};

Situation situation_named(std::string_view experiment) {
  const auto situation = situation_of(experiment);
  if (!situation) {
    throw std::invalid_argument(fmt::format(
        "the library does not know {}; it is not of the command's version", experiment));
  }
  return *situation;
}

/// On a terminal, a line that is rewritten. In a log, a line for each quarter.
class ProgressLine {
 public:
  ProgressLine(std::string_view timer, bool shown) : timer_(printable(timer)), shown_(shown) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { std::cerr << (shown_ && on_terminal_ ? clear_line : ""); }

  void expect(std::size_t more) { total_ += more; }
  void start(Situation situation) {
    const std::size_t percent = 100 * done_++ / total_;
    if (shown_ && on_terminal_) {
      std::cerr << fmt::format("{}{:.40}  {:>3}%  {}", clear_line, timer_, percent,
                               info_of(situation).title);
    } else if (shown_ && percent >= next_percent_) {
      std::cerr << fmt::format("gputime: auditing {}, {}%\n", timer_, percent);
      next_percent_ += 25;
    }
  }

 private:
  std::string timer_;
  bool shown_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  std::size_t done_ = 0;
  std::size_t total_ = 0;
  std::size_t next_percent_ = 0;
};

class InProcessAudit {
 public:
  InProcessAudit(const WorkTimer& timer, Record& record, bool shows_progress)
      : record_(&record), bench_(timer, record.gpu), progress_(record.timer.name, shows_progress) {}

  /// Takes `round_count` rounds of the experiments. The plain kernels have all of theirs first,
  /// because other work may leave a timer unable to go on.
  void take_rounds(const std::vector<Experiment>& experiments, int first_round) {
    std::set<Situation> plain;
    std::set<Situation> others;
    for (const Experiment& experiment : experiments) {
      const Situation situation = situation_named(experiment.id);
      (info_of(situation).is_plain() ? plain : others).insert(situation);
    }
    progress_.expect(round_count * (plain.size() + others.size()));
    for (const std::set<Situation>& group : {plain, others}) {
      for (int round = first_round; round < first_round + round_count; ++round) {
        take_round(group, round);
      }
    }
  }

  [[nodiscard]] bool can_go_on() const { return !context_lost_; }

 private:
  void take_round(const std::set<Situation>& group, int round) {
    const auto keep = [&](Measurement measurement) {
      measurement.round = round;
      record_->measurements.push_back(std::move(measurement));
    };
    bool looked = false;
    for (const Situation situation : group) {
      progress_.start(situation);
      if (context_lost_) {
        keep({.experiment = TimerTrials{situation}.experiment.id,
              .status = Status::error,
              .problem = "not run: the CUDA context is unusable"});
        continue;
      }
      keep(bench_.take(situation, [] {}));
      try {
        bench_.look();
        looked = true;
      } catch (const std::runtime_error&) {
        context_lost_ = true;
      }
    }
    if (looked) {
      keep(bench_.conditions());
    }
  }

  Record* record_;
  AuditBench bench_;
  ProgressLine progress_;
  bool context_lost_ = false;
};

}  // namespace

Record record_audit(const WorkTimer& timer, AuditSubject subject, bool shows_progress) {
  const Nanoseconds start = host_now();
  Record record = own::open_record("audit");
  label_as_audit(record, std::move(subject));
  InProcessAudit audit(timer, record, shows_progress);
  std::vector<Experiment> experiments = all_trials();
  for (int round = 0; round < most_rounds && !experiments.empty() && audit.can_go_on();
       round += round_count) {
    audit.take_rounds(experiments, round);
    experiments = undecided_experiments(judge_audit(record).judgement);
  }
  record.elapsed = host_now() - start;
  return record;
}

void serve_audit(const WorkTimer& timer, std::span<const std::string> experiments) {
  protocol::send(protocol::Step{"starting CUDA"});
  AuditBench bench(timer, own::open_record("audit").gpu);
  for (const std::string& id : experiments) {
    // Each call of the timer gets the whole time limit of a step.
    const auto announce = [&] { protocol::send(protocol::Step{id}); };
    announce();
    protocol::send(bench.take(situation_named(id), announce));
    bench.look();
  }
  protocol::send(protocol::Step{"finishing"});
  protocol::send(bench.conditions());
}

}  // namespace gputime::auditing
