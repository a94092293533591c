#pragma once

#include "suites/claims.hpp"

namespace gputime::claims {

/// How far a method may read above the witness.
struct Allowance {
  Method method;
  /// Added to twice the method's error on the empty kernel, since a real kernel takes longer to
  /// start and to finish.
  double margin;
  /// An upper limit, so that a large error on the empty kernel cannot widen the bound indefinitely.
  double cap;
  const char* cause;
  /// The faults that make the method read too long and too short.
  Fault pads;
  Fault shortens;
};

inline constexpr auto allowances = std::to_array<Allowance>({
    {Method::host_synced, 50 * us, 150 * us,
     "syncs return late: the driver sleeps where it should spin", "late_sync"_fault,
     "early_sync"_fault},
    {Method::events, 25 * us, 60 * us,
     "events read too long, or the host is slow between recording one and launching",
     "padded_events"_fault, "short_events"_fault},
    {Method::events_gated, 10 * us, 25 * us, "events are not stamped when the stream reaches them",
     "slightly_padded_events"_fault, "short_events"_fault},
    {Method::cupti_concurrent, 5 * us, 12 * us, "CUPTI's stamps enclose more than the kernel",
     "padded_records"_fault, "short_records"_fault},
    {Method::cupti_serial, 5 * us, 15 * us, "CUPTI's stamps enclose more than the kernel",
     "padded_records"_fault, "short_records"_fault},
});

}  // namespace gputime::claims
