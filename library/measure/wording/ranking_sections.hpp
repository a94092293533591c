#pragma once

#include "core/record_json.hpp"
#include "gputime/ranking.hpp"
#include "reports/document/document.hpp"

namespace gputime::own {

/// The ranked table, its chart and the notices.
[[nodiscard]] Section ranking_section(const Ranking& ranking);
/// One sentence on who won.
[[nodiscard]] std::string outcome_of(const Ranking& ranking);

/// An infinite end is null.
[[nodiscard]] Json json_of(const Ratio& ratio);

}  // namespace gputime::own
