#include "library/audit/auditor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "core/errors.hpp"
#include "harness/experiments/sentinel.hpp"
#include "harness/methods/clock_reads.hpp"
#include "harness/supervisor/plan.hpp"
#include "harness/supervisor/protocol.hpp"
#include "library/audit/timer_trials.hpp"
#include "library/measure/recording.hpp"
#include "reports/document/progress_line.hpp"

namespace gputime::auditing {
namespace {

Situation situation_named(std::string_view experiment) {
  const auto situation = situation_of(experiment);
  if (!situation) {
    throw std::invalid_argument(fmt::format(
        "the library does not know {}; it is not of the command's version", experiment));
  }
  return *situation;
}

/// The work, and the sentinel that watches for disturbances between its situations.
class AuditBench {
 public:
  AuditBench(const WorkTimer& timer, const Gpu& gpu)
      : timer_(&timer), sentinel_(bench_, gpu.uuid) {}

  /// Gives `keep` each experiment's measurement, and then the conditions. `announce` is told each
  /// step. Throws std::runtime_error once the context is unusable.
  void take_round(std::span<const std::string> experiments,
                  const std::function<void(const std::string&)>& announce,
                  const std::function<void(Measurement)>& keep) {
    for (const std::string& id : experiments) {
      announce(id);
      // Announcing each call of the timer gives it the whole time limit of a step.
      keep(take_trials(situation_named(id), *work_, *timer_, [&] { announce(id); }));
      if (const cudaError_t state = cudaDeviceSynchronize(); state != cudaSuccess) {
        if (id != experiments.front()) {
          keep(sentinel_.report());
        }
        check_cuda(state, "cudaDeviceSynchronize");
      }
      sentinel_.look();
    }
    announce("finishing");
    keep(sentinel_.report());
  }

 private:
  const WorkTimer* timer_;
  Bench bench_{Level::quick, 0};
  Sentinel sentinel_;
  std::unique_ptr<WorkSource> work_ = make_witnessed_work();
};

/// Stands in for the supervisor where the timer cannot be moved to another process.
class InProcessRun {
 public:
  InProcessRun(const WorkTimer& timer, const AuditOptions& options, Record& record)
      : record_(&record), bench_(timer, record.gpu) {
    if (options.progress) {
      progress_.emplace("auditing " + options.name, true);
    }
  }

  /// Returns whether the context is still usable. The plain kernels have all of their rounds first,
  /// because other work may break the timer, and there is no fresh process to go on in.
  bool take(const Request& request) {
    total_ += request.rounds * static_cast<int>(request.experiments.size());
    for (const bool plain : {true, false}) {
      Request group = request;
      std::erase_if(group.experiments, [&](const Experiment& each) {
        return info_of(situation_named(each.id)).is_plain() != plain;
      });
      std::ranges::sort(group.experiments, {},
                        [](const Experiment& each) { return situation_named(each.id); });
      for (const Assignment& assignment : plan(group, {})) {
        carry_out(assignment);
      }
    }
    return !context_lost_;
  }

 private:
  void carry_out(const Assignment& assignment) {
    std::vector<std::string> left = assignment.experiments;
    const auto announce = [&](const std::string& step) {
      if (progress_) {
        progress_->show(step, done_, total_);
      }
    };
    const auto keep = [&](Measurement measurement) {
      done_ += static_cast<int>(std::erase(left, measurement.experiment));
      measurement.round = assignment.round;
      record_->measurements.push_back(std::move(measurement));
    };
    try {
      if (!context_lost_) {
        bench_.take_round(assignment.experiments, announce, keep);
      }
    } catch (const std::runtime_error&) {
      context_lost_ = true;
    }
    while (!left.empty()) {
      keep({.experiment = left.front(),
            .status = Status::error,
            .problem = "not run: the CUDA context is unusable"});
    }
  }

  Record* record_;
  AuditBench bench_;
  std::optional<ProgressLine> progress_;
  bool context_lost_ = false;
  int done_ = 0;
  int total_ = 0;
};

AuditSubject subject_of(const AuditOptions& options) {
  AuditSubject subject{.name = options.name, .unit = options.unit, .must_see = options.must_see};
  try {
    validate(subject);
  } catch (const InputError& error) {
    throw std::invalid_argument(fmt::format("gputime::audit: {}", error.what()));
  }
  subject.must_see = options.strict ? blind_spot_names() : options.must_see;
  return subject;
}

}  // namespace

TimerAudit audit_in_process(const WorkTimer& timer, const AuditOptions& options) {
  const auto measure = [&](const std::vector<Experiment>& trials, const Steering& undecided) {
    const Nanoseconds start = host_now();
    Record record = own::open_record("audit");
    InProcessRun run(timer, options, record);
    take_rounds({.experiments = trials}, record, undecided,
                [&](const Request& rounds) { return run.take(rounds); });
    record.elapsed = host_now() - start;
    return record;
  };
  return judge_audit(run_audit(subject_of(options), {}, measure));
}

void serve_audit(const WorkTimer& timer, std::span<const std::string> experiments) {
  const auto announce = [](const std::string& step) { protocol::send(protocol::Step{step}); };
  announce("starting CUDA");
  AuditBench(timer, own::open_record("audit").gpu)
      .take_round(experiments, announce, protocol::send);
}

}  // namespace gputime::auditing
