#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

#include "core/programs/storing.hpp"
#include "harness/programs/player.hpp"

namespace gputime::programs {

/// How a worker runs generated programs.
struct Campaign {
  /// Each session takes its seeds from a range of its own above this.
  std::uint64_t seed = 0;
  /// If not zero, each session goes on for this long.
  std::chrono::milliseconds soak{};
  /// Cleared once a program was shrunk, since that takes seconds.
  bool shrinks = true;
  /// Cleared once a call has waited for a held kernel, since each such hold costs its deadline.
  bool holds = true;
  std::shared_ptr<Player::Performer> spare;

  /// Calls `heartbeat` every few seconds, while the GPU is idle.
  void run(const experiment::GeneratedPrograms& declared, Level level, Measurement& result,
           const std::function<void()>& heartbeat);
};

}  // namespace gputime::programs
