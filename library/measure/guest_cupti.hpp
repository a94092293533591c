#pragma once

#include "core/record.hpp"

/// The care that CUPTI needs in a user's process, which nothing can replace if it hangs or crashes.
namespace gputime::own {

/// Throws Unsupported if tracing could hang the process, or would give wrong times. The record
/// must have CUPTI's version.
void require_safe_cupti(const Record& record);

/// Whether CUPTI may be attached for what a result can do without.
[[nodiscard]] bool can_spare_an_attachment();
inline constexpr const char* no_attachment_to_spare =
    "CUPTI leaks GPU memory each time that it is used, so after 64 times in a process it is kept "
    "for work that has no other time";

/// Detaches CUPTI when the measurement ends, even with an exception.
struct Detachment {
  Detachment() = default;
  Detachment(const Detachment&) = delete;
  Detachment& operator=(const Detachment&) = delete;
  ~Detachment();
};

}  // namespace gputime::own
