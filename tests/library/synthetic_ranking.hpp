#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <random>

#include "core/evidence.hpp"
#include "core/files.hpp"
#include "library/measure/rounds.hpp"
#include "library/measure/stages.hpp"
#include "tests/library/synthetic.hpp"
#include "tests/support/support.hpp"

namespace gputime::test {

/// A ranking of synthetic durations, read with the errors of a real recording. It stands in for the
/// GPU under the library's own plan and rounds.
class SyntheticRanking final : public own::Stages {
 public:
  /// A candidate's duration in a round, in nanoseconds.
  using Duration = std::function<double(int round)>;
  static Duration always(double duration) {
    return [duration](int) { return duration; };
  }

  explicit SyntheticRanking(std::map<std::string, Duration> durations, unsigned seed = 1)
      : durations_(std::move(durations)), seed_(seed) {
    taken.measurements = {
        {.experiment = "own/ranking/synthetic", .counts = {{"margin_ppm", 5000}, {"turn", 1}}}};
    for (const auto& [candidate, duration] : durations_) {
      SyntheticKernel kernel(0, candidate);
      taken.measurements.push_back(kernel.part("call"));
      taken.measurements.push_back(kernel.part("inspection"));
    }
  }

  Measurement& part(std::string_view which, const std::string& candidate) {
    const std::string id = "own/" + std::string{which} + '/' + candidate;
    if (std::ranges::count(taken.measurements, id, &Measurement::experiment) == 0) {
      taken.measurements.push_back(SyntheticKernel{0, candidate}.loops_at(0).part(which));
      taken.measurements.back().series.erase("reading_ns");
    }
    return *std::ranges::find(taken.measurements, id, &Measurement::experiment);
  }

  /// Adds rounds until the method has `goal` of them.
  SyntheticRanking& run(Method method, int goal) {
    for (const auto& [candidate, duration] : durations_) {
      while (std::ssize(part(name(method), candidate).series["reading_ns"]) < goal) {
        take_turn(method, candidate);
      }
    }
    return *this;
  }

  Ranking until_decided(Options options = {}) {
    options.loop = !loops.empty();
    if (options.by) {
      part("ranking", "synthetic").counts["by"] = static_cast<int>(*options.by);
    }
    own::take_ranking(*this, options);
    return ranking();
  }

  [[nodiscard]] const Record& record() const override { return taken; }
  void sample(Method method, const own::CandidateSet& candidates) override {
    own::CandidateSet chosen = candidates;
    for (std::size_t each = 0; each < chosen.size(); ++each) {
      if (method == Method::events_gated && part("call", name_of(each)).counts["blocked"] != 0) {
        part(name(method), name_of(each)).status = Status::unsupported;
        chosen[each] = false;
      }
    }
    take(method, chosen);
  }
  void loop() override { take(std::nullopt, own::CandidateSet(durations_.size(), true)); }
  void inspect() override {}
  [[nodiscard]] bool can_afford_cupti() const override { return true; }
  void spare_cupti(std::optional<Method> /*method*/) override {}

  [[nodiscard]] Ranking ranking() const { return own::ranking_of(taken); }

  Record taken = SyntheticKernel{}.record;
  /// What a call of each candidate costs in a loop. If this is empty, no loop is timed.
  std::map<std::string, Duration> loops;

 private:
  struct Turns final : own::Sampler {
    Turns(SyntheticRanking& of, std::optional<Method> by) : ranking(&of), method(by) {}
    Nanoseconds take_turn(std::size_t candidate) override {
      ranking->take_turn(method, ranking->name_of(candidate));
      return Nanoseconds{1000};
    }
    own::CandidateSet finish_batch() override {
      return own::needing_rounds(ranking->taken, method);
    }

    SyntheticRanking* ranking;
    std::optional<Method> method;
  };

  [[nodiscard]] const std::string& name_of(std::size_t candidate) const {
    return std::next(durations_.begin(), static_cast<std::ptrdiff_t>(candidate))->first;
  }

  void take(std::optional<Method> method, const own::CandidateSet& chosen) {
    Turns turns(*this, method);
    own::take_rounds(turns, chosen, own::Limits{Options{}});
  }

  void take_turn(std::optional<Method> method, const std::string& candidate) {
    auto& readings = part(method ? name(*method) : "loop", candidate).series["reading_ns"];
    const auto round = static_cast<int>(readings.size());
    if (!method) {
      readings.push_back(std::llround(loops.at(candidate)(round)));
      return;
    }
    // Gated events rise in steps of 200 ns.
    const double step = method == Method::events_gated ? 200 : 1;
    const Samples& errors = real_errors(*method);
    // The candidates' turns come in a random order, which must not change their errors.
    std::minstd_rand& random =
        randoms_
            .try_emplace(candidate,
                         seed_ * std::size_t{7919} + std::hash<std::string>{}(candidate) % 7919)
            .first->second;
    readings.push_back(std::llround(step * std::round(durations_.at(candidate)(round) / step) +
                                    errors[random() % errors.size()]));
  }

  static const Samples& real_errors(Method method) {
    static const auto errors = [] {
      const Record real = load_record(source_path("ctest/recordings/healthy/full.gputime.json"));
      const Kernel& spin = *std::ranges::find(canonical_kernels, "spin_10us", &Kernel::name);
      std::map<Method, Samples> found;
      for (const Method each : own::fallback_methods) {
        found[each] = Evidence{real}.errors(experiment::KernelTiming{each, spin}.reading);
      }
      return found;
    }();
    return errors.at(method);
  }

  std::map<std::string, Duration> durations_;
  unsigned seed_;
  std::map<std::string, std::minstd_rand> randoms_;
};

}  // namespace gputime::test
