#pragma once

#include <memory>
#include <vector>

#include "core/programs/model.hpp"
#include "harness/cupti/tracer.hpp"

namespace gputime::programs {

/// Runs programs on the GPU in one kind of session, and gives their histories.
class Player {
 public:
  explicit Player(Session session);
  ~Player();

  /// A hold that expires costs its whole deadline, so a batch ends after so many such programs.
  static constexpr int most_expired = 2;

  /// Runs the programs between two flushes.
  [[nodiscard]] std::vector<History> play(std::vector<Program> batch);

 private:
  class Performer;
  class Ledger;

  void attach();

  Session session_;
  // The scene's graphs are made while CUPTI traces, which it needs to trace them in full.
  std::unique_ptr<Ledger> ledger_;
  std::unique_ptr<cupti::Tracer> tracer_;
  std::unique_ptr<Performer> performer_;
};

}  // namespace gputime::programs
