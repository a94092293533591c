#pragma once

#include <string>

#include "judge/verdict.hpp"
#include "reports/document/formats.hpp"

/// Wording that every format shares.
namespace gputime {

/// "NVIDIA H200 (GPU 0) on node1"
[[nodiscard]] std::string title_of(const Record& record);
/// The versions, level and time, the variables that were set, the selection if it leaves out
/// checks, an injected fault, and the disturbances.
[[nodiscard]] std::vector<Text> circumstances(const Record& record,
                                              const std::vector<Cause>& disturbances = {});

/// "at most 25.0 µs"
[[nodiscard]] std::string bound_of(const Figure& figure);
/// "3.20×", or "-" where no factor applies.
[[nodiscard]] std::string headroom_of(const Figure& figure);
/// "+704 ns"
[[nodiscard]] std::string signed_duration(double nanoseconds);
/// "fail", or "fail (not required)".
[[nodiscard]] std::string verdict_label(Verdict verdict, bool required);

/// The claim, the figure with its interval, the bound, the notes, the cause and the rerun command.
[[nodiscard]] Facts facts_of(const Outcome& outcome);

/// Shortens a list of check ids: several cases of one claim become "suite.claim ×13".
[[nodiscard]] std::vector<std::string> by_family(const std::vector<std::string>& ids);

/// "2 fail, 212 pass; not required: 1 unsupported"
[[nodiscard]] std::string tally_of(const Judgement& judgement);

}  // namespace gputime
