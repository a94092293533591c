#pragma once

#include <memory>

#include "harness/cupti/buffers.hpp"
#include "trace/inject/spool.hpp"

namespace gputime::trace {

/// Writes CUPTI's records as trace lines, with their times as nanoseconds since `origin`.
[[nodiscard]] std::unique_ptr<cupti::BufferSink> make_activity_writer(Spool& spool,
                                                                      Nanoseconds origin);

}  // namespace gputime::trace
