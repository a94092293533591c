#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/record.hpp"
#include "gputime/ranking.hpp"

/// Decides a ranking from the paired readings of its candidates.
namespace gputime::own {

inline constexpr std::size_t most_candidates = 64;

/// In the order in which `rank` and `Options::until_timed` try them.
inline constexpr std::array fallback_methods{Method::events_gated, Method::cupti_concurrent,
                                             Method::host_synced};

/// Two equal Python functions differ by up to this in a loop, by where their code and data lie.
inline constexpr double least_loop_margin = 0.03;

/// A pure function of the record. Throws InputError if a part of it is missing.
[[nodiscard]] Ranking ranking_of(Record record);

/// For each candidate of a record, in its order, whether it is among those meant.
using CandidateSet = std::vector<bool>;

// These three are for a record that is still being taken. Ask at most once each time that the
// rounds have doubled: the intervals allow for that many looks.

/// The candidates of the pairs that more rounds of the method may decide. No method is the loop.
[[nodiscard]] CandidateSet needing_rounds(const Record& so_far, std::optional<Method> method);
/// The candidates of the pairs that no method has timed together.
[[nodiscard]] CandidateSet needing_another_method(const Record& so_far);
/// The candidates of the pairs that are too close for the steps of gated events.
[[nodiscard]] CandidateSet needing_a_finer_method(const Record& so_far);

}  // namespace gputime::own
