#pragma once

// Reproducers contain this file, so it is C++17 and needs only the standard library.

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <thread>
#include <vector>

#include "core/programs/operands.hpp"

namespace gputime::programs {

struct Turn {
  int thread;
  /// The turns that must have ended before this one begins.
  Mask after;
  /// A turn that must have begun, and that is left waiting meanwhile.
  Mask beside;
  std::function<void()> act;
};

/// Host threads that take turns. The one that makes the crew is thread 0. They spin, because a
/// thread that has slept is slow for a while.
class Crew {
 public:
  /// Each thread calls `enter` first.
  Crew(int threads, const std::function<void()>& enter) {
    for (int thread = 1; thread < threads; ++thread) {
      helpers_.push_back(std::async(std::launch::async, [this, thread] { serve(thread); }));
    }
    std::vector<Turn> entries;
    entries.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) {
      entries.push_back({thread, bit(thread) - 1, 0, enter});
    }
    perform(entries);
  }

  /// Returns when all have ended. Rethrows what a turn threw.
  void perform(const std::vector<Turn>& turns) {
    turns_ = &turns;
    begun_ = ended_ = 0;
    busy_ = static_cast<int>(helpers_.size()) + 1;
    ++round_;
    take_turns(0);
    await([&] { return busy_ == 0; });
    if (failed_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  template <typename Condition>
  static void await(const Condition& holds) {
    for (int spins = 0; !holds(); ++spins) {
      if (spins > 2000) {
        std::this_thread::yield();
      }
    }
  }

  void serve(int thread) {
    for (int served = 0;; ++served) {
      await([&] { return round_ > served || dismissed_; });
      if (dismissed_) {
        return;
      }
      take_turns(thread);
    }
  }

  void take_turns(int thread) {
    using Clock = std::chrono::steady_clock;
    for (int index = 0; index < static_cast<int>(turns_->size()); ++index) {
      const Turn& turn = (*turns_)[index];
      if (turn.thread != thread) {
        continue;
      }
      await([&] { return (turn.after & ~ended_) == 0 && (turn.beside & ~begun_) == 0; });
      if (index > 0 && turn.beside == bit(index - 1)) {
        // Lets the other thread get into its wait.
        const auto inside = Clock::now() + std::chrono::microseconds{10};
        await([&] { return Clock::now() > inside; });
      }
      begun_ |= bit(index);
      try {
        turn.act();
      } catch (...) {
        if (!failed_.exchange(true)) {
          failure_ = std::current_exception();
        }
      }
      ended_ |= bit(index);
    }
    --busy_;
  }

  const std::vector<Turn>* turns_ = nullptr;
  std::atomic<int> round_{0};
  std::atomic<int> busy_{0};
  std::atomic<Mask> begun_{0};
  std::atomic<Mask> ended_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
  std::atomic<bool> dismissed_{false};
  std::vector<std::future<void>> helpers_;
  /// Ends the helpers before their futures wait for them, even if the constructor throws.
  std::shared_ptr<void> dismissal_{nullptr, [this](void*) { dismissed_ = true; }};
};

}  // namespace gputime::programs
