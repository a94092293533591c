#include "library/measure/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/experiments/experiment_registry.hpp"
#include "harness/machine/host.hpp"
#include "harness/machine/inventory.hpp"
#include "harness/methods/clock_reads.hpp"
#include "library/measure/guest_cupti.hpp"
#include "library/measure/inspection.hpp"
#include "library/measure/judging/interpretation.hpp"
#include "library/measure/judging/ranking_verdicts.hpp"
#include "library/measure/observation.hpp"
#include "library/measure/pacing.hpp"
#include "library/measure/sampling.hpp"

namespace gputime::own {
namespace {

/// The stages that `measure` and `rank` share, and the record so far.
class Recorder {
 public:
  /// Makes the first calls.
  Recorder(std::string_view function, std::span<const Candidate> candidates, const Options& options)
      : record_(open_record(function)), guest_(options) {
    wait_until_rested(guest_);
    for (const Candidate& candidate : candidates) {
      const WorkRunner& runner =
          runners_.emplace_back(lock_, guest_, candidate.work, candidate.name);
      Measurement& calls = record_.measurements.emplace_back(watch_calls(runner));
      any_blocks_ = any_blocks_ || calls[FirstCalls{}.blocked] != 0;
      // Where every launch blocks, `blocked` is 0, but the inspection cannot use a gate either.
      gated_.push_back(!guest_.bench().gate().expired());
    }
  }

  [[nodiscard]] Record& record() { return record_; }
  [[nodiscard]] std::span<const WorkRunner> runners() const { return runners_; }

  /// Inspects each work, unless that has been done.
  void inspect_all() {
    for (; inspected_ < runners_.size(); ++inspected_) {
      const WorkRunner& runner = runners_[inspected_];
      record_.measurements.push_back(
          attempt(Inspection{runner.name()}.experiment.id, [&](Measurement& result) {
            require_safe_cupti();
            result = inspect(runner, gated_[inspected_]);
          }));
      against_serial_ = objection_to_serial(record_.measurements.back());
      require_usable_context();
    }
  }

  void inspect_if_asked() {
    if (guest_.options().inspect) {
      inspect_all();
    }
  }

  /// CUPTI gives no readings at all if one call launches nothing.
  void leave_out_idle_work() {
    std::erase_if(runners_, [&](const WorkRunner& runner) {
      return is_shown_idle(WorkRecord{part_of(record_, runner.name())});
    });
  }

  /// Has `take` fill a new measurement for each work. They are the record's last.
  void sample(Method method,
              const std::function<void(SamplingMethod, std::span<Measurement>)>& take) {
    // Tracing shows what the work does at no further cost, and whether serial tracing is safe.
    if (clock_of(method) == Clock::cupti) {
      inspect_all();
    }
    const SamplingMethod sampling{method, method == Method::host_synced && leaves_the_stream()};
    for (const WorkRunner& runner : runners_) {
      record_.measurements.push_back(
          {.experiment = MethodReadings{method, runner.name()}.experiment.id});
    }
    const auto results = std::span{record_.measurements}.last(runners_.size());
    Measurement outcome = attempt("", [&](Measurement&) {
      require_usable(method);
      take(sampling, results);
    });
    for (Measurement& result : results) {
      if (outcome.status != Status::measured) {
        outcome.experiment = result.experiment;
        result = outcome;
      }
    }
    require_usable_context();
  }

  [[nodiscard]] Record finish() {
    record_.elapsed = host_now() - start_;
    return std::move(record_);
  }

 private:
  /// Throws after an error that has made the context unusable.
  static void require_usable_context() { CUDA_CHECK(cudaDeviceSynchronize()); }

  void require_usable(Method method) const {
    if (method == Method::events_gated && any_blocks_) {
      throw Unsupported("work that waits for the GPU cannot be queued behind a gate");
    }
    if (clock_of(method) == Clock::cupti) {
      require_safe_cupti();
    }
    if (method == Method::cupti_serial && !against_serial_.empty()) {
      throw Unsupported(against_serial_);
    }
  }

  [[nodiscard]] bool leaves_the_stream() const {
    return std::ranges::any_of(runners_, [&](const WorkRunner& runner) {
      return may_leave_its_stream(WorkRecord{part_of(record_, runner.name())});
    });
  }

  MeasuringLock lock_{MeasuringLock::Patience{}};
  Nanoseconds start_ = host_now();
  /// Before any CUDA call, because it says why there is no GPU.
  Record record_;
  Detachment detachment_;
  GuestBench guest_;
  std::vector<WorkRunner> runners_;
  bool any_blocks_ = false;
  std::vector<bool> gated_;
  std::size_t inspected_ = 0;
  std::string against_serial_;
};

}  // namespace

Record open_record(std::string_view function) {
  // Cached: these queries take longer than timing a short kernel, and their results do not change.
  static const Inventory inventory = take_inventory();
  static const Host host = describe_host();
  if (inventory.devices.empty()) {
    throw std::runtime_error(
        fmt::format("gputime::{}: no usable GPU: {}", function, inventory.cuda_problem));
  }
  int device = 0;
  CUDA_CHECK(cudaGetDevice(&device));
  return {.tool_version = std::string{tool_version()},
          // A kernel's record has no checks, and an audit sets its own version.
          .catalogue_version = 1,
          .started = utc_now(),
          .host = host,
          .gpu = inventory.devices.at(device).gpu,
          .visible_gpus = static_cast<int>(inventory.devices.size()),
          .software = inventory.software};
}

bool allows(const Options& options, Method method) {
  return options.methods.empty() || std::ranges::count(options.methods, method) > 0;
}

Record record_work(const Work& work, const Options& options) {
  // A copy of the work would not share its state with the caller's.
  const std::array candidates{Candidate{options.name, Work(std::cref(work))}};
  Recorder recorder("measure", candidates, options);
  const auto sample = [&](Method method) {
    recorder.sample(method, [&](SamplingMethod sampling, std::span<Measurement> results) {
      sample_work(recorder.runners().front(), sampling, results.front());
    });
  };

  if (options.until_timed) {
    for (const Method method : fallback_methods) {
      if (allows(options, method)) {
        sample(method);
        recorder.inspect_if_asked();
        if (interpret(recorder.record()).best) {
          break;
        }
      }
    }
    return recorder.finish();
  }
  // CUPTI comes last, since launches stay slower once it has been attached.
  for (const bool traced : {false, true}) {
    for (const MethodInfo& method : methods) {
      if ((method.clock == Clock::cupti) == traced && allows(options, method.value)) {
        sample(method.value);
      }
    }
    recorder.inspect_if_asked();
  }
  return recorder.finish();
}

Record record_ranking(const std::vector<Candidate>& candidates, const Options& options) {
  Recorder recorder("rank", candidates, options);
  Record& record = recorder.record();
  const RankingRounds declared{options.name};
  Measurement& heading =
      record.measurements.emplace_back(Measurement{.experiment = declared.experiment.id});
  heading[declared.margin] = std::llround(options.margin * 1e6);
  heading[declared.turn] = samples_per_turn(options.regime);

  bool all_timed = false;
  for (const Method method : fallback_methods) {
    // Once every candidate has a time, the host's clock cannot refine it.
    if (!allows(options, method) || (all_timed && method == Method::host_synced)) {
      continue;
    }
    // Idle work that is left out still needs one method's readings, or its record cannot be judged.
    if (method != fallback_methods.front() && allows(options, fallback_methods.front())) {
      if (clock_of(method) == Clock::cupti) {
        recorder.inspect_all();
      }
      recorder.leave_out_idle_work();
    }
    if (recorder.runners().empty()) {
      break;
    }
    RankingStep last_look = RankingStep::another_method;
    recorder.sample(method, [&](SamplingMethod sampling, std::span<Measurement> results) {
      take_rounds(recorder.runners(), sampling, results, [&] {
        last_look = next_step(record, method);
        return last_look == RankingStep::more_rounds;
      });
    });
    recorder.inspect_if_asked();
    // An inspection may show that the method misses a candidate, or that there is nothing to miss.
    const RankingStep step = next_step(record, method);
    all_timed = all_timed || step != RankingStep::another_method;
    const bool cut_short = step == RankingStep::more_rounds && last_look != step;
    // Tracing a sustained load would take millions of records.
    const bool refines =
        options.regime == Regime::burst && (step == RankingStep::finer_method || cut_short);
    if (step != RankingStep::another_method && !refines) {
      break;
    }
  }
  return recorder.finish();
}

}  // namespace gputime::own
