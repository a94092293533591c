#pragma once

#include <functional>
#include <random>
#include <span>
#include <vector>

#include "library/measure/work_runner.hpp"

/// Takes a method's samples, in rounds. In a ranking each candidate has one turn in a round.
namespace gputime::own {

/// Takes a method's readings of the work, until they are precise enough or a limit is reached.
void sample_work(const WorkRunner& runner, SamplingMethod sampling, Measurement& result);

/// The orders of `count` rounds of `count` candidates, in which each has each place once.
[[nodiscard]] std::vector<std::vector<std::size_t>> balanced_orders(std::size_t count,
                                                                    std::mt19937& random);

/// How many samples a candidate gives in one turn.
[[nodiscard]] int samples_per_turn(Regime regime);

/// Fills one result for each runner. After each batch it asks whether the results so far need more.
void take_rounds(std::span<const WorkRunner> runners, SamplingMethod sampling,
                 std::span<Measurement> results, const std::function<bool()>& needs_more);

}  // namespace gputime::own
