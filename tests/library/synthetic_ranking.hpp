#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <random>

#include "core/evidence.hpp"
#include "core/files.hpp"
#include "library/measure/judging/ranking_verdicts.hpp"
#include "tests/library/synthetic.hpp"
#include "tests/support/support.hpp"

namespace gputime::test {

/// A ranking of synthetic durations, read with the errors of a real recording.
class SyntheticRanking {
 public:
  /// A candidate's duration in a round, in nanoseconds.
  using Duration = std::function<double(int round)>;
  static Duration always(double duration) {
    return [duration](int) { return duration; };
  }

  explicit SyntheticRanking(std::map<std::string, Duration> durations, unsigned seed = 1)
      : durations_(std::move(durations)), random_(seed) {
    record.measurements = {
        {.experiment = "own/ranking/synthetic", .counts = {{"margin_ppm", 5000}, {"turn", 1}}}};
    for (const auto& [candidate, duration] : durations_) {
      SyntheticKernel kernel(0, candidate);
      record.measurements.push_back(kernel.part("call"));
      record.measurements.push_back(kernel.part("inspection"));
    }
  }

  Measurement& part(std::string_view which, const std::string& candidate) {
    const std::string id = "own/" + std::string{which} + '/' + candidate;
    if (std::ranges::count(record.measurements, id, &Measurement::experiment) == 0) {
      record.measurements.push_back(SyntheticKernel{0, candidate}.part(which));
      record.measurements.back().series.erase("reading_ns");
    }
    return *std::ranges::find(record.measurements, id, &Measurement::experiment);
  }

  /// Adds rounds until the method has `goal` of them.
  SyntheticRanking& run(Method method, int goal) {
    const Samples& errors = real_errors(method);
    for (const auto& [candidate, duration] : durations_) {
      auto& readings = part(name(method), candidate).series["reading_ns"];
      for (auto round = static_cast<int>(readings.size()); round < goal; ++round) {
        // Gated events rise in steps of 200 ns.
        const double step = method == Method::events_gated ? 200 : 1;
        readings.push_back(std::llround(step * std::round(duration(round) / step) +
                                        errors[random_() % errors.size()]));
      }
    }
    return *this;
  }

  /// Takes rounds and methods as `gputime::rank` does by default.
  Ranking until_decided() {
    for (const Method method : {Method::events_gated, Method::cupti_concurrent}) {
      own::RankingStep step = own::RankingStep::more_rounds;
      for (int goal = 31; step == own::RankingStep::more_rounds && goal < 1000; goal *= 2) {
        step = own::next_step(run(method, goal).record, method);
      }
      if (step != own::RankingStep::finer_method) {
        break;
      }
    }
    return ranking();
  }

  [[nodiscard]] Ranking ranking() const { return own::ranking_of(record); }

  Record record = SyntheticKernel{}.record;

 private:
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
  std::mt19937 random_;
};

}  // namespace gputime::test
