#pragma once

#include <algorithm>
#include <functional>

#include "judge/run/judge.hpp"
#include "tests/support/support.hpp"

namespace gputime::altered {

using Edit = std::function<void(Measurement&)>;

inline constexpr int both = -1;

/// A real, healthy recording with synthetic changes.
class Synthetic {
 public:
  Synthetic& change(const Experiment& experiment, int round, const Edit& action) {
    for (Measurement& measurement : record_.measurements) {
      if (measurement.experiment == experiment.id &&
          (round == both || measurement.round == round)) {
        action(measurement);
      }
    }
    return *this;
  }
  Synthetic& add(const Experiment& experiment, int round, const char* key, std::int64_t amount) {
    return change(experiment, round, [&](Measurement& measurement) {
      for (std::int64_t& sample : measurement.series.at(key)) {
        sample += amount;
      }
    });
  }
  Synthetic& lose(const Experiment& experiment, int round, Status status) {
    return change(experiment, round, [&](Measurement& measurement) {
      measurement = {measurement.experiment, measurement.round, measurement.worker, status,
                     "synthetic"};
    });
  }

  /// Repeats the experiment's samples of one round as another round.
  Synthetic& repeat(const Experiment& experiment, int from, int as) {
    const Record& real = test::healthy_record();
    for (Measurement each : real.measurements) {
      if (each.experiment == experiment.id && each.round == from) {
        each.round = as;
        record_.measurements.push_back(std::move(each));
      }
    }
    return *this;
  }
  Record& record() { return record_; }

  Outcome outcome(const std::string& id) {
    record_.selection = {id};
    const Judgement judgement = judge(record_);
    return *std::ranges::find(judgement.outcomes, id, &Outcome::id);
  }
  std::string_view verdict(const std::string& id) { return name(outcome(id).verdict); }

 private:
  Record record_ = test::healthy_record();
};

}  // namespace gputime::altered
