#pragma once

#include <array>

#include "core/record.hpp"
#include "gputime/ranking.hpp"

/// Decides a ranking from the paired readings of its candidates.
namespace gputime::own {

inline constexpr std::size_t most_candidates = 64;

/// In the order in which `rank` and `Options::until_timed` try them.
inline constexpr std::array fallback_methods{Method::events_gated, Method::cupti_concurrent,
                                             Method::host_synced};

/// A pure function of the record. Throws InputError if a part of it is missing.
[[nodiscard]] Ranking ranking_of(Record record);

/// What is left to do for the pairs that have no verdict.
enum class RankingStep : std::uint8_t {
  nothing,
  more_rounds,
  /// More rounds would not help, since the method's steps are too coarse.
  finer_method,
  /// The method gives some candidate no time.
  another_method,
};

/// For a record that is still being taken by `method`. Ask at most once each time that the rounds
/// have doubled: the intervals allow for that many looks.
[[nodiscard]] RankingStep next_step(const Record& so_far, Method method);

}  // namespace gputime::own
