#pragma once

#include <array>
#include <map>
#include <optional>
#include <tuple>

#include "gputime/gputime.hpp"
#include "harness/experiments/bench.hpp"
#include "library/measure/guest_probes.hpp"

namespace gputime::own {

/// A timing method, with what the library adds to it for the work at hand.
struct SamplingMethod {
  Method method;
  /// Makes `host_synced` wait for every stream.
  bool whole_device = false;
};

/// What the library keeps from one call to the next, for one CUDA context. It is never destroyed:
/// frameworks remember streams, and after a reset or at exit there is nothing left to release.
struct ContextState {
  ContextState();

  /// The work's stream, unless the caller chose one.
  Stream stream = make_stream();
  /// This also keeps a page pinned for the gates. Pinning and freeing one takes 2 ms.
  Pinned<std::array<device::CycleCount, 2>> cycle_counts;
  /// The narrow reference kernels.
  std::vector<Workload> spins;

  /// The smallest step of %globaltimer without a profiler. Zero until it is measured.
  Nanoseconds clock_step{};
  /// The clock that the GPU returns to when it rests.
  double rested_khz;
  /// How long hurried calls have waited for a low clock that did not rise.
  Nanoseconds level_for{};
  /// The reference kernels' series. A method's offset differs between streams.
  struct Calibration {
    cudaStream_t stream;
    Measurement references;
  };
  /// By method, cache mode, and whether CUPTI is attached.
  std::map<std::tuple<Method, Cache, bool>, Calibration> calibrations;
};

/// For this thread's measurements: waits until all that the work's calls have started is launched.
/// It is empty unless a framework may launch after its call has returned, as JAX does.
[[nodiscard]] Work& launch_barrier();

/// The bench for one call of `measure` or `rank`, in the caller's context and on their stream.
class GuestBench {
 public:
  /// `options` must outlive the bench.
  explicit GuestBench(const Options& options);
  /// Waits for the device: work that threw may have left kernels running on the caller's data.
  ~GuestBench() { warn_of_cuda_error(cudaDeviceSynchronize(), "waiting for the work"); }

  [[nodiscard]] const Options& options() const { return *options_; }
  [[nodiscard]] ContextState& state() const { return *state_; }
  [[nodiscard]] Bench& bench() { return bench_; }

  /// Queues the L2 flush, if one was requested. The device must be idle.
  void queue_cache_state();
  /// Takes one sample, after whatever the stream holds.
  void take_sample(SamplingMethod sampling, Timer& timer, const Launch& launch);
  /// The SM clock over so long, once the stream is idle. The probe's ends are each uncertain by
  /// some 20 cycles.
  [[nodiscard]] double sm_khz(Nanoseconds duration = 6us);

  /// Whether a sample of this call has ended below the rested clock.
  bool clock_has_fallen = false;
  const Work await_launches = launch_barrier();

 private:
  const Options* options_;
  ContextState* state_;
  Bench bench_;
  std::optional<DeviceArray<std::uint32_t>> ballast_;
  std::size_t persisting_words_ = 0;
};

/// The smallest step of %globaltimer.
[[nodiscard]] Nanoseconds gpu_clock_step(Bench& bench);

}  // namespace gputime::own
