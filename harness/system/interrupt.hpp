#pragma once

namespace gputime {

/// From now on SIGINT, SIGTERM and SIGHUP only set a flag, so that a run can stop its workers and
/// save what it has.
void catch_interrupts();

[[nodiscard]] bool interrupted();

}  // namespace gputime
