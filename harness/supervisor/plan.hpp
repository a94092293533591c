#pragma once

#include <string>
#include <vector>

#include "core/experiment.hpp"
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
  int rounds = round_count;
  int first_round = 0;
};

/// Distributes the experiments over as few workers as their stages allow, since each costs a CUDA
/// start-up. Private JIT caches go under `scratch`.
[[nodiscard]] std::vector<Assignment> plan(const Request& request, const std::string& scratch);

}  // namespace gputime
