#pragma once

#include "gputime/gputime.hpp"
#include "library/measure/judging/ranking_verdicts.hpp"

/// Which stages a call of `measure` or `rank` takes, and in which order. This needs no GPU.
namespace gputime::own {

/// The first calls take 5, the inspection 2, and the loop and two methods 11 each.
inline constexpr int fewest_fixed_calls = 40;

/// What needs a GPU. The record starts with each candidate's first calls, and each stage adds to
/// it.
class Stages {
 public:
  virtual ~Stages() = default;

  [[nodiscard]] virtual const Record& record() const = 0;
  virtual void sample(Method method, const CandidateSet& candidates) = 0;
  virtual void loop() = 0;
  /// Does nothing the second time.
  virtual void inspect() = 0;
  /// Whether the process has a context on another GPU, where only an inspection would see work.
  [[nodiscard]] virtual bool uses_other_gpus() const { return false; }
  /// Whether CUPTI is attached already, or may be for what the result can do without.
  [[nodiscard]] virtual bool can_afford_cupti() const = 0;
  /// Records that the method or, without one, the inspection was left out for that reason.
  virtual void spare_cupti(std::optional<Method> method) = 0;
};

void take_measurement(Stages& stages, const Options& options);
void take_ranking(Stages& stages, const Options& options);

[[nodiscard]] bool allows(const Options& options, Method method);

/// How many samples a candidate gives in one turn of a ranking.
[[nodiscard]] int samples_per_turn(Regime regime);

/// The limits that give each stage its share of `Options::calls`.
[[nodiscard]] Options with_fixed_limits(Options options);

}  // namespace gputime::own
