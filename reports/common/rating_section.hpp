#pragma once

#include "judge/timers/rating.hpp"
#include "reports/document/document.hpp"

namespace gputime {

/// "✓ passes 31 checks"
[[nodiscard]] Text status_of(const TimerRating& rating);

namespace section {
/// Which timer to believe. Empty if no method's offset was measured.
[[nodiscard]] Section ratings(const Fleet& fleet);
}  // namespace section

}  // namespace gputime
