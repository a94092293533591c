#include "library/measure/guest_bench.hpp"

#include "harness/experiments/driver_api.hpp"
#include "kernels/factories.hpp"

namespace gputime::own {
namespace {

/// Creates the calling thread's context if it has none. For one thread at a time.
ContextState& state_of_current_context(const Options& options) {
  // Finding the state waits for the device, which would end a capture with an error.
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (options.stream) {
    CUDA_CHECK(cudaStreamIsCapturing(*options.stream, &status));
  }
  if (status != cudaStreamCaptureStatusNone) {
    throw std::invalid_argument(
        "gputime: the stream is capturing a graph, so nothing would run; time the graph's launch");
  }
  static auto* const states = new std::map<unsigned long long, ContextState>;
  static const DriverFunction<decltype(cuCtxGetId)> context_id("cuCtxGetId");
  CUDA_CHECK(cudaDeviceSynchronize());
  // Unlike a context's address, its id is not used again after a reset.
  unsigned long long id = 0;
  context_id(nullptr, &id);
  return (*states)[id];
}

}  // namespace

Work& launch_barrier() {
  static thread_local Work barrier;
  return barrier;
}

ContextState::ContextState() : rested_khz(device_attribute(cudaDevAttrClockRate)) {
  constexpr int count = 63;
  // From 3 to 5 µs, so that the steps of clocks and timers even out.
  for (int index = 0; index < count; ++index) {
    spins.push_back(make_spin(3us + Nanoseconds{2us} * index / count));
  }
}

GuestBench::GuestBench(const Options& options)
    : options_(&options),
      state_(&state_of_current_context(options)),
      bench_(Level::quick, 0, 0, options.stream.value_or(state_->stream.get())) {
  if (state_->clock_step == Nanoseconds{}) {
    state_->clock_step = gpu_clock_step(bench_);
    // Loading it behind a gate would wait for the gate.
    attributes_of(device::count_cycles);
  }
  if (options.cache == Cache::flushed) {
    const std::size_t bytes = std::size_t{2} * device_attribute(cudaDevAttrL2CacheSize);
    ballast_.emplace(bytes / sizeof(std::uint32_t)).fill_bytes(0, bench_.stream());
    std::size_t set_aside = 0;
    if (device_attribute(cudaDevAttrMaxPersistingL2CacheSize) > 0) {
      CUDA_CHECK(cudaDeviceGetLimit(&set_aside, cudaLimitPersistingL2CacheSize));
    }
    // Each half of the L2 may hold a copy of a line, and replacement is not strictly by age.
    persisting_words_ = std::min(4 * set_aside, bytes) / sizeof(std::uint32_t);
  }
}

void GuestBench::queue_cache_state() {
  if (!ballast_) {
    return;
  }
  // cudaCtxResetPersistingL2Cache would do, but leaves every graph of the process a fifth slower.
  if (persisting_words_ > 0) {
    launch_kernel(device::read_persisting, bench_.sizing().whole_gpu(), bench_.stream(),
                  ballast_->data(), persisting_words_);
    launch_kernel(device::release_persisting, bench_.sizing().whole_gpu(), bench_.stream(),
                  ballast_->data(), persisting_words_);
  }
  // A flush by writing leaves dirty lines, and the work would pay for writing them back.
  launch_kernel(device::read_through_l2, bench_.sizing().whole_gpu(), bench_.stream(),
                ballast_->data(), ballast_->size());
}

void GuestBench::take_sample(SamplingMethod sampling, Timer& timer, const Launch& launch) {
  // Behind a gate it does not matter how slowly the host launches.
  if (sampling.method != Method::events_gated) {
    bench_.prime();
  }
  if (!sampling.whole_device) {
    timer.time(launch);
    return;
  }
  timer.time([&] {
    launch();
    CUDA_CHECK(cudaDeviceSynchronize());
  });
}

double GuestBench::sm_khz(Nanoseconds duration) {
  const auto duration_ns = static_cast<std::uint64_t>(duration.count());
  device::CycleCount& count = state_->cycle_counts->front();
  launch_kernel(device::count_cycles, {}, bench_.stream(), duration_ns, &count);
  bench_.sync();
  return 1e6 * static_cast<double>(count.end.cycle - count.start.cycle) /
         static_cast<double>(std::max(count.end.ns - count.start.ns, duration_ns));
}

Nanoseconds gpu_clock_step(Bench& bench) {
  // This many reads take several microseconds, so even the coarsest healthy clock advances.
  constexpr unsigned reads = 1024;
  const DeviceArray<std::uint64_t> stamps(reads);
  launch_kernel(device::read_clock, {}, bench.stream(), stamps.data(), reads, nullptr);
  const std::vector<std::uint64_t> read = stamps.download(bench.stream());
  Nanoseconds smallest = Nanoseconds::max();
  for (std::size_t index = 1; index < read.size(); ++index) {
    if (read[index] > read[index - 1]) {
      smallest = std::min(smallest, Nanoseconds{read[index] - read[index - 1]});
    }
  }
  if (smallest == Nanoseconds::max()) {
    throw std::runtime_error("the GPU's clock does not step; `gputime run clocks` says more");
  }
  return smallest;
}

}  // namespace gputime::own
