#pragma once

#include <cstdint>

namespace gputime {

enum class Method : std::uint8_t {
  host,              ///< The launch call alone, by the host's clock.
  host_synced,       ///< The launch and a sync, by the host's clock.
  events,            ///< An event, the launch, an event.
  events_gated,      ///< The same, with the stream held until all is queued.
  cupti_concurrent,  ///< CUPTI's stamps in the kernel's code.
  cupti_serial,      ///< CUPTI's stamps around the kernel, which runs alone.
};

}  // namespace gputime
