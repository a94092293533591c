#include "library/measure/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/evidence.hpp"
#include "harness/experiments/driver_api.hpp"
#include "harness/experiments/experiment_registry.hpp"
#include "harness/machine/host.hpp"
#include "harness/machine/inventory.hpp"
#include "harness/methods/clock_reads.hpp"
#include "library/measure/guest_cupti.hpp"
#include "library/measure/inspection.hpp"
#include "library/measure/judging/interpretation.hpp"
#include "library/measure/judging/ranking_verdicts.hpp"
#include "library/measure/looping.hpp"
#include "library/measure/observation.hpp"
#include "library/measure/pacing.hpp"
#include "library/measure/stages.hpp"

namespace gputime::own {
namespace {

/// The stages that `measure` and `rank` share, and the record so far.
class Recorder final : public Stages {
 public:
  /// Makes the first calls.
  Recorder(std::string_view function, std::span<const Candidate> candidates, const Options& options)
      : record_(open_record(function)), guest_(options) {
    wait_until_rested(guest_);
    for (const Candidate& candidate : candidates) {
      WorkRunner& runner = runners_.emplace_back(lock_, guest_, candidate.work, candidate.name);
      record_.measurements.push_back(watch_calls(runner));
      // Where every launch blocks, `blocked` is 0, but the inspection cannot use a gate either.
      gated_.push_back(!runner.skips_the_gate() && !guest_.bench().gate().expired());
    }
    if (is_ranking()) {
      const RankingRounds declared{options.name};
      Measurement& heading = add(declared.experiment);
      heading[declared.margin] = std::llround(options.margin * 1e6);
      heading[declared.turn] = samples_per_turn(options.regime);
      if (options.by) {
        heading[declared.by] = static_cast<int>(*options.by);
      }
    }
  }

  [[nodiscard]] const Record& record() const override { return record_; }
  [[nodiscard]] bool can_afford_cupti() const override { return can_spare_an_attachment(); }

  [[nodiscard]] bool uses_other_gpus() const override {
    for (int ordinal = 0; ordinal < record_.visible_gpus; ++ordinal) {
      CUdevice device = 0;
      unsigned flags = 0;
      int is_active = 0;
      DRIVER_FUNCTION(cuDeviceGet)(&device, ordinal);
      DRIVER_FUNCTION(cuDevicePrimaryCtxGetState)(device, &flags, &is_active);
      if (is_active != 0 && ordinal != record_.gpu.index) {
        return true;
      }
    }
    return false;
  }

  void spare_cupti(std::optional<Method> method) override {
    for (const WorkRunner& runner : runners_) {
      refuse(method ? MethodReadings{*method, runner.name()}.experiment
                    : Inspection{runner.name()}.experiment,
             no_attachment_to_spare);
    }
  }

  void inspect() override {
    if (std::exchange(inspected_, true)) {
      return;
    }
    for (std::size_t index = 0; index < runners_.size(); ++index) {
      const std::string id = Inspection{runners_[index].name()}.experiment.id;
      std::erase_if(record_.measurements,
                    [&](const Measurement& spared) { return spared.experiment == id; });
      record_.measurements.push_back(attempt(id, [&](Measurement& result) {
        require_cupti();
        result = own::inspect(runners_[index], gated_[index]);
      }));
      against_serial_ = objection_to_serial(record_.measurements.back());
      require_usable_context();
    }
  }

  void sample(Method method, const CandidateSet& candidates) override {
    const std::size_t earlier = record_.measurements.size();
    // Work that waits for the GPU only in some calls must not take the gate from the others.
    while (!try_to_sample(method, candidates) && method == Method::events_gated && is_ranking() &&
           latest_ && guest_.bench().gate().expired()) {
      const std::size_t waited = *latest_;
      record_.measurements.resize(earlier);
      record_.measurements.at(waited)[FirstCalls{}.blocked] = 1;
      gated_[waited] = false;
    }
  }

  void loop() override {
    if (const std::string problem =
            fill(CandidateSet(runners_.size(), true), std::nullopt, take_loops);
        !problem.empty()) {
      throw std::runtime_error("gputime: the loop failed: " + problem);
    }
  }

  [[nodiscard]] Record finish() {
    // Another rank may have needed a method that this one did not.
    for (const WorkRunner& runner = runners_.front();
         runner.calls() < guest_.options().calls.value_or(0);) {
      runner.launch_untimed();
    }
    for (std::size_t index = 0; index < runners_.size() && lock_.was_overlapped(); ++index) {
      record_.measurements[index][FirstCalls{}.overlapped] = 1;
    }
    record_.elapsed = host_now() - start_;
    return std::move(record_);
  }

 private:
  [[nodiscard]] bool is_ranking() const { return runners_.size() > 1; }

  Measurement& add(const Experiment& experiment) {
    return record_.measurements.emplace_back(Measurement{.experiment = experiment.id});
  }
  void refuse(const Experiment& experiment, const std::string& problem) {
    record_.measurements.push_back(
        {.experiment = experiment.id, .status = Status::unsupported, .problem = problem});
  }

  bool try_to_sample(Method method, const CandidateSet& candidates) {
    // Tracing shows what the work does at little further cost, and whether serial tracing is safe.
    if (method == Method::cupti_serial ||
        (clock_of(method) == Clock::cupti &&
         !(guest_.options().hurry && runners_.front().is_long()))) {
      inspect();
    }
    const SamplingMethod sampling{method, method == Method::host_synced && leaves_the_stream()};
    CandidateSet chosen = candidates;
    for (std::size_t index = 0; index < chosen.size(); ++index) {
      if (const std::string objection = chosen[index] ? objection_to(method, index) : "";
          !objection.empty()) {
        refuse(MethodReadings{method, runners_[index].name()}.experiment, objection);
        chosen[index] = false;
      }
    }
    return fill(chosen, method,
                [&](const StageWorks& works) {
                  if (clock_of(method) == Clock::cupti) {
                    require_cupti();
                  }
                  take_samples(works, sampling);
                })
        .empty();
  }

  /// Has `take` fill a new measurement for each chosen work. Without a method, that is its loop.
  /// Returns why that failed, if it did.
  std::string fill(const CandidateSet& chosen, std::optional<Method> method,
                   const std::function<void(const StageWorks&)>& take) {
    if (std::ranges::count(chosen, true) == 0) {
      return "";
    }
    latest_.reset();
    StageWorks works{.runners = runners_, .chosen = chosen, .latest = &latest_};
    // The results must stay in place.
    record_.measurements.reserve(record_.measurements.size() + runners_.size());
    for (std::size_t index = 0; index < runners_.size(); ++index) {
      const std::string& name = runners_[index].name();
      works.results.push_back(!chosen[index]
                                  ? nullptr
                                  : &add(method ? MethodReadings{*method, name}.experiment
                                                : LoopReadings{name}.experiment));
    }
    if (is_ranking()) {
      works.undecided = [&] { return needing_rounds(record_, method); };
    }
    Measurement outcome = attempt("", [&](Measurement&) { take(works); });
    for (Measurement* result : works.results) {
      if (result != nullptr && outcome.status != Status::measured) {
        outcome.experiment = result->experiment;
        *result = outcome;
      }
    }
    require_usable_context();
    return outcome.problem;
  }

  /// Throws after an error that has made the context unusable.
  static void require_usable_context() { CUDA_CHECK(cudaDeviceSynchronize()); }

  void require_cupti() {
    describe_cupti(record_.software);
    require_safe_cupti(record_);
  }

  /// Empty if the method can be tried on this work.
  [[nodiscard]] std::string objection_to(Method method, std::size_t index) const {
    const Options& options = guest_.options();
    if (method == Method::events_gated &&
        count_of(record_.measurements.at(index), FirstCalls{}.blocked) != 0) {
      return "work that waits for the GPU cannot be queued behind a gate";
    }
    if (method == Method::events_gated && runners_[index].skips_the_gate()) {
      return "a hurried call does not try a gate on work that takes so long to queue";
    }
    if (method == Method::cupti_serial && !against_serial_.empty()) {
      return against_serial_;
    }
    if (options.calls && runners_[index].calls() + options.min_samples >= *options.calls) {
      return "the fixed number of calls is used up";
    }
    // If one call launches nothing, CUPTI gives no readings of any candidate.
    return is_ranking() && clock_of(method) == Clock::cupti &&
                   is_shown_idle(WorkRecord{part_of(record_, runners_[index].name())})
               ? "the work launches nothing"
               : "";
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
  CandidateSet gated_;
  std::optional<std::size_t> latest_;
  bool inspected_ = false;
  std::string against_serial_;
};

}  // namespace

Record open_record(std::string_view function) {
  // Cached: these queries take longer than timing a short kernel, and their results do not change.
  static const Inventory inventory = take_inventory_without_cupti();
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
          .sharing = inventory.devices.at(device).sharing,
          .software = inventory.software};
}

Record record_work(const Work& work, const Options& options) {
  // A copy of the work or its set-up would not share its state with the caller's.
  const std::array candidates{Candidate{options.name, Work(std::cref(work))}};
  Options limited = with_fixed_limits(options);
  limited.set_up = options.set_up ? Work(std::cref(options.set_up)) : Work{};
  Recorder recorder("measure", candidates, limited);
  take_measurement(recorder, limited);
  return recorder.finish();
}

Record record_ranking(const std::vector<Candidate>& candidates, const Options& options) {
  Recorder recorder("rank", candidates, options);
  take_ranking(recorder, options);
  return recorder.finish();
}

}  // namespace gputime::own
