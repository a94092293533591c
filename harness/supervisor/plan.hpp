#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/record.hpp"
#include "harness/system/child.hpp"

namespace gputime {

/// One worker's share of a run.
struct Assignment {
  int round = 0;
  std::vector<std::string> experiments;
  Variables variables;
};

struct Request {
  std::vector<Experiment> experiments;
  Level level = Level::quick;
  std::uint32_t seed = 0;
  /// The name of a fault to inject, or empty.
  std::string fault;
  /// How long generated programs run in all, with fresh seeds. Zero for the level's fixed ones.
  std::chrono::seconds soak{};
  int rounds = round_count;
  int first_round = 0;
};

/// Distributes the experiments over as few workers as their stages allow, since each costs a CUDA
/// start-up. Private JIT caches go under `scratch`.
[[nodiscard]] std::vector<Assignment> plan(const Request& request, const std::string& scratch);

/// Returns the experiments that a record so far leaves undecided.
using Steering = std::function<std::vector<Experiment>(const Record&)>;

/// Has `take` add the request's rounds to `so_far`, and then further rounds of the undecided
/// experiments, up to `most_rounds`. `take` returns whether it could take more.
void take_rounds(Request request, const Record& so_far, const Steering& undecided,
                 const std::function<bool(const Request&)>& take);

}  // namespace gputime
