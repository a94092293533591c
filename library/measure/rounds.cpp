#include "library/measure/rounds.hpp"

#include <algorithm>
#include <numeric>

#include "core/statistics.hpp"
#include "library/measure/own_kernel.hpp"

namespace gputime::own {

Limits::Limits(const Options& options)
    : fewest(options.hurry ? fewest_hurried_samples : fewest_samples),
      first_batch(options.min_samples),
      most(options.max_samples),
      time(options.time_limit) {}

CandidateSet take_rounds(Sampler& sampler, CandidateSet candidates, const Limits& limits) {
  const auto still_in = [&] { return std::ranges::count(candidates, true); };
  std::vector<Microseconds> time_left(candidates.size(),
                                      limits.time / std::max<std::ptrdiff_t>(still_in(), 1));
  std::mt19937 random(std::random_device{}());
  std::vector<std::vector<std::size_t>> orders;
  CandidateSet undecided = candidates;
  for (int rounds = 0; still_in() > 0;) {
    sampler.start_batch(candidates);
    for (const int goal = std::clamp(2 * rounds, limits.first_batch, limits.most);
         rounds < goal && still_in() > 0;) {
      if (orders.empty()) {
        orders = balanced_orders(candidates.size(), random);
      }
      ++rounds;
      for (const std::size_t each : orders.back()) {
        if (candidates[each]) {
          time_left[each] -= sampler.take_turn(each);
          candidates[each] =
              rounds < limits.fewest || (rounds < limits.most && time_left[each].count() > 0);
        }
      }
      orders.pop_back();
    }
    undecided = sampler.finish_batch();
    for (std::size_t each = 0; each < candidates.size(); ++each) {
      candidates[each] = candidates[each] && undecided[each];
    }
    // One candidate's further rounds would pair with nobody's.
    if (candidates.size() > 1 && still_in() == 1) {
      break;
    }
  }
  return undecided;
}

std::vector<std::vector<std::size_t>> balanced_orders(std::size_t count, std::mt19937& random) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  std::vector<std::vector<std::size_t>> orders;
  for (std::size_t round = 0; round < count; ++round) {
    orders.push_back(order);
    std::ranges::rotate(order, order.begin() + 1);
  }
  std::ranges::shuffle(orders, random);
  return orders;
}

}  // namespace gputime::own
