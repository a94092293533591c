#pragma once

// What gputime::rank returns. C++17.

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "gputime/timings.hpp"

namespace gputime {

/// One time divided by another. All intervals of a ranking hold together with 99% confidence.
struct Ratio {
  double value = 1;
  double low = 1;
  /// Infinite if the other time is too short to resolve.
  double high = 1;
};

struct Ranking {
  enum class Verdict : std::uint8_t {
    faster,
    slower,
    /// Shown to be within the margin.
    same,
    unclear,
  };

  /// What one of the two times says of a pair.
  struct Finding {
    Verdict verdict = Verdict::unclear;
    /// Absent if either lacks that time.
    std::optional<Ratio> ratio;
  };

  /// What `candidate` is, compared with `other`.
  struct Pair {
    std::string candidate;
    std::string other;
    /// Unless `Ranking::by` chooses a time, this is no verdict that either time refutes.
    Verdict verdict = Verdict::unclear;
    /// Of the time that decided. Absent if either has no time.
    std::optional<Ratio> ratio;
    /// Why the verdict is `unclear`, or what besides the code may explain it.
    std::string remark;
    Time decided_by = Time::gpu;
    Finding gpu;
    Finding loop;
  };

  std::string name;
  /// The fastest comes first, and those whose time is not the work's come last.
  std::vector<Timings> candidates;
  /// Every two candidates, in both orders.
  std::vector<Pair> pairs;
  /// The candidate that is `faster` than all others, if there is one.
  std::optional<std::string> winner;
  /// The method that gave the GPU's times of most pairs, and its number of rounds.
  std::optional<Method> method;
  int rounds = 0;
  /// Two times are the `same` if they differ by at most this share, or by `least_margin`.
  double margin = 0;
  Microseconds least_margin{};
  /// The raw data, for `save`.
  std::shared_ptr<const Record> record;
  /// The time that the caller chose, if any.
  std::optional<Time> by;

  /// These throw std::out_of_range for a name that is not a candidate's.
  [[nodiscard]] const Timings& operator[](std::string_view candidate) const {
    for (const Timings& timings : candidates) {
      if (timings.name == candidate) {
        return timings;
      }
    }
    throw std::out_of_range("gputime: no candidate is named " + std::string{candidate});
  }

  [[nodiscard]] Pair pair(std::string_view candidate, std::string_view other) const {
    for (const Pair& each : pairs) {
      if (each.candidate == candidate && each.other == other) {
        return each;
      }
    }
    const Finding same{Verdict::same, Ratio{}};
    return {(*this)[candidate].name,
            (*this)[other].name,
            same.verdict,
            same.ratio,
            "",
            Time::gpu,
            same,
            same};
  }

  [[nodiscard]] Verdict verdict(std::string_view candidate, std::string_view other) const {
    return pair(candidate, other).verdict;
  }

  /// Also throws std::runtime_error if either has no time.
  [[nodiscard]] Ratio ratio(std::string_view candidate, std::string_view other) const {
    const Pair found = pair(candidate, other);
    if (!found.ratio) {
      throw std::runtime_error("gputime: " + found.remark);
    }
    return *found.ratio;
  }
};

}  // namespace gputime
