#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/programs/model.hpp"
#include "harness/cupti/tracer.hpp"

namespace gputime::programs {

/// Runs programs on the GPU in one kind of session, and gives their histories.
class Player {
 public:
  class Performer;

  /// Setting a scene takes as long as 20 programs, so sessions on CUPTI's clock pass theirs on in
  /// `spare`.
  Player(Session session, std::shared_ptr<Performer>& spare);
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  ~Player();

  /// Runs the programs between two flushes. Stops after one in which a hold expired, as that is
  /// slow.
  [[nodiscard]] std::vector<History> play(std::vector<Program> batch);
  /// While the result lives, this thread's work is no program's, and is no stray either.
  [[nodiscard]] std::optional<cupti::Tag> untimed() const { return tag(cupti::untimed_tag); }

 private:
  class Ledger;

  void attach();
  [[nodiscard]] std::optional<cupti::Tag> tag(std::uint64_t number) const {
    return tracer_ ? std::make_optional<cupti::Tag>(number) : std::nullopt;
  }

  Session session_;
  int detachments_ = 0;
  // The scene's graphs are made while CUPTI traces, which it needs to trace them in full.
  std::unique_ptr<Ledger> ledger_;
  std::unique_ptr<cupti::Tracer> tracer_;
  std::shared_ptr<Performer> performer_;
  std::shared_ptr<Performer>* spare_ = nullptr;
};

}  // namespace gputime::programs
