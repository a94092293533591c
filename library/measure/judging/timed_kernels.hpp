#pragma once

#include <vector>

#include "core/inputs.hpp"
#include "gputime/ranking.hpp"

namespace gputime::own {

/// What some records of users' own kernels hold.
struct TimedKernels {
  /// Each has its record.
  std::vector<Timings> kernels;
  std::vector<BadInput> bad_inputs;
  std::vector<Ranking> rankings;

  /// Interprets the record as a kernel's or as a ranking's. Throws InputError.
  [[nodiscard]] static TimedKernels of(Record record);

  /// How many records there were.
  [[nodiscard]] std::size_t size() const { return kernels.size() + rankings.size(); }
  /// The kernels, and then the candidates of the rankings, which are named "ranking/candidate".
  [[nodiscard]] std::vector<Timings> all() const;
};

}  // namespace gputime::own
