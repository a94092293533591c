#pragma once

#include <random>
#include <vector>

#include "core/record.hpp"
#include "gputime/gputime.hpp"
#include "library/measure/judging/ranking_verdicts.hpp"

/// How many samples are taken, of which candidate, and in which order. This needs no GPU.
namespace gputime::own {

/// Takes the samples of one method, or of the loop, in batches.
class Sampler {
 public:
  virtual ~Sampler() = default;

  virtual void start_batch(const CandidateSet& /*candidates*/) {}
  /// Returns how long the turn took.
  virtual Nanoseconds take_turn(std::size_t candidate) = 0;
  /// Puts the batch's readings into the record, and returns who needs more.
  [[nodiscard]] virtual CandidateSet finish_batch() = 0;
};

struct Limits {
  explicit Limits(const Options& options);

  /// So many rounds are taken however long that takes.
  int fewest;
  int first_batch;
  int most;
  Microseconds time;
};

/// In each round, each candidate that is still in has one turn. Each has an equal share of the
/// time, so that a slow one takes no rounds from the rest. Returns those that a limit stopped.
///
/// Each batch doubles the rounds, so that an interval is tested only a few times. Frequent tests
/// would stop the sampling when it is narrow by chance.
CandidateSet take_rounds(Sampler& sampler, CandidateSet candidates, const Limits& limits);

/// The orders of `count` rounds of `count` candidates, in which each has each place once.
[[nodiscard]] std::vector<std::vector<std::size_t>> balanced_orders(std::size_t count,
                                                                    std::mt19937& random);

}  // namespace gputime::own
