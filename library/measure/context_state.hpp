#pragma once

#include <map>
#include <tuple>

#include "gputime/timings.hpp"
#include "kernels/workload.hpp"
#include "library/measure/guest_probes.hpp"

namespace gputime::own {

/// What the library keeps from one call to the next, for one CUDA context. It is never destroyed:
/// frameworks remember streams, and after a reset or at exit there is nothing left to release.
struct ContextState {
  ContextState();

  /// The work's stream, unless the caller chose one.
  Stream stream = make_stream();
  /// Always idle.
  Stream side_stream = make_stream();
  /// This also keeps a page pinned for the gates. Pinning and freeing one takes 2 ms.
  Pinned<device::CycleCount> cycle_count;
  /// The narrow reference kernels.
  std::vector<Workload> spins;

  /// The smallest step of %globaltimer without a profiler. Zero until it is measured.
  Nanoseconds clock_step{};
  /// The clock that the GPU returns to when it rests.
  double rested_khz;
  /// The reference kernels' series, by method, cache mode, whether the stream is the default, and
  /// whether CUPTI is attached.
  std::map<std::tuple<Method, Cache, bool, bool>, Measurement> calibrations;
};

/// Creates the calling thread's context if it has none. For one thread at a time.
[[nodiscard]] ContextState& state_of_current_context();

}  // namespace gputime::own
