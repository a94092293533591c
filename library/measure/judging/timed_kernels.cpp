#include "library/measure/judging/timed_kernels.hpp"

#include "library/measure/judging/interpretation.hpp"
#include "library/measure/judging/ranking_verdicts.hpp"

namespace gputime::own {

TimedKernels TimedKernels::of(Record record) {
  if (is_ranking(record)) {
    return {.rankings = {ranking_of(std::move(record))}};
  }
  return {.kernels = {timings_of(std::move(record))}};
}

std::vector<Timings> TimedKernels::all() const {
  std::vector<Timings> found = kernels;
  for (const Ranking& ranking : rankings) {
    for (const Timings& candidate : ranking.candidates) {
      found.emplace_back(candidate).name = ranking.name + '/' + candidate.name;
    }
  }
  return found;
}

}  // namespace gputime::own
