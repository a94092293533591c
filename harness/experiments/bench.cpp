#include "harness/experiments/bench.hpp"

#include <algorithm>

#include "core/statistics.hpp"
#include "harness/methods/clock_reads.hpp"
#include "harness/methods/cupti_timer.hpp"
#include "harness/methods/event_timer.hpp"
#include "harness/methods/host_timer.hpp"

namespace gputime {
namespace {

/// A card with a tight power cap drops to a sixth of its clock after 20 ms under full load, and
/// takes 100 ms to recover. So after a kernel that loads the whole GPU, the GPU rests for as long
/// again, up to 2 ms.
Nanoseconds rest_after(Nanoseconds duration, unsigned blocks) {
  return blocks > 128 && duration > 50us ? std::min<Nanoseconds>(duration, 2ms) : 0ns;
}

Sizing size_for_device(std::uint32_t seed, std::size_t workload_bytes, cudaStream_t stream) {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  CUDA_CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
  const unsigned blocks_each =
      device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / device::block_threads;
  return {.seed = seed,
          .budget_bytes = workload_bytes > 0 ? workload_bytes : free_bytes / workload_shares,
          .resident_blocks = blocks_each * device_attribute(cudaDevAttrMultiProcessorCount),
          .stream = stream};
}

}  // namespace

int device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  CUDA_CHECK(cudaGetDevice(&device));
  CUDA_CHECK(cudaDeviceGetAttribute(&value, attribute, device));
  return value;
}

void require_hopper(std::string_view features) {
  if (device_attribute(cudaDevAttrComputeCapabilityMajor) < 9) {
    throw Excused(std::string{features} + " need compute capability 9.0");
  }
}

Bench::Bench(Level level, std::uint32_t seed, std::size_t workload_bytes,
             std::optional<cudaStream_t> borrowed)
    : level_(level),
      own_stream_(borrowed ? Stream{} : make_stream()),
      stream_(borrowed.value_or(own_stream_.get())),
      sizing_(size_for_device(seed, workload_bytes, stream())),
      // Room for a whole-GPU kernel and for a burst, whichever is larger.
      witness_(sizing_.resident_blocks + 1024, stream()) {
  // Load these kernels first. Loading can wait for the device, which would stall while another
  // kernel waits for the host.
  attributes_of(device::gate);
  attributes_of(device::delay);
  attributes_of(device::beacon);
  attributes_of(device::count_launch);
  prime();
}

int Bench::sample_count(Nanoseconds duration) const {
  if (crowded) {
    return fewest_samples;
  }
  const auto affordable = by_level(6ms, 100ms) / std::max(duration, 1ns);
  return static_cast<int>(
      std::clamp<std::int64_t>(affordable, by_level(fewest_samples, 25), by_level(21, 401)));
}

const Workload& Bench::workload(const Kernel& kernel) {
  Workload& slot = workloads_[kernel.name];
  if (!slot.launch) {
    slot = make_workload(kernel, sizing_);
  }
  return slot;
}

const TransferBuffers& Bench::transfer_buffers() {
  if (!transfer_buffers_) {
    // The clock is in kHz, the bus is in bits, and memory moves data on both edges of its clock.
    const std::size_t bytes_per_ms = std::size_t{2} * device_attribute(cudaDevAttrMemoryClockRate) *
                                     device_attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
    // Data that fits in the L2 would move much faster.
    const std::size_t device_bytes =
        std::max(bytes_per_ms / 10, std::size_t{2} * device_attribute(cudaDevAttrL2CacheSize));
    // Only NVLink gives a GPU atomics on host memory, and it is eight times as fast as PCIe.
    const std::size_t host_bytes =
        std::size_t{device_attribute(cudaDevAttrHostNativeAtomicSupported) != 0 ? 64U : 8U} << 20U;
    const std::size_t bytes =
        std::max(std::min(device_bytes, sizing_.budget_bytes / 2), host_bytes);
    // Whole pages, as a ragged end would be a second piece of work.
    const std::size_t words = bytes / 4096 * 1024;
    transfer_buffers_ = std::make_unique<TransferBuffers>(
        allocate_pinned<std::uint32_t>(host_bytes / 4), host_bytes / 4,
        DeviceArray<std::uint32_t>{words}, DeviceArray<std::uint32_t>{words});
  }
  return *transfer_buffers_;
}

std::unique_ptr<Timer> Bench::timer(Method method, std::optional<unsigned> kernels) {
  switch (method) {
    case Method::host:
    case Method::host_synced:
      return std::make_unique<HostTimer>(stream(), method == Method::host_synced);
    case Method::events:
    case Method::events_gated:
      return std::make_unique<EventTimer>(stream(), method == Method::events ? nullptr : &gate_);
    case Method::cupti_concurrent:
    case Method::cupti_serial:
      return std::make_unique<CuptiTimer>(stream(), kernels, method == Method::cupti_serial);
  }
  throw std::invalid_argument("no such method");
}

void Bench::prime() const {
  for (int launch = 0; launch < 3; ++launch) {
    launch_kernel(device::noop, {}, stream());
  }
  sync();
}

void Bench::launch_delay(Nanoseconds duration, cudaStream_t on) {
  launch_kernel(device::delay, {}, on, duration.count(), witness_.stamps());
}

Nanoseconds Bench::run(const Workload& workload) {
  launch(workload);
  return witness_.take(workload.stamp_count).duration();
}

void Bench::note_run(const Workload& workload, Nanoseconds duration) {
  if (duration > 10ms) {
    long_runs_.emplace(&workload, duration);
  }
}

int Bench::warm_up(const Workload& workload) {
  // Each experiment starts with an untimed run, in which CUPTI instruments the code. A long kernel
  // that has run goes without, since that run would add a quarter to each experiment.
  const auto known = long_runs_.find(&workload);
  const Nanoseconds duration = known == long_runs_.end() ? run(workload) : known->second;
  note_run(workload, duration);
  workload.poison(stream());
  return sample_count(duration + rest_after(duration, workload.stamp_count));
}

Span Bench::sample(Timer& timer, const Launch& launch, unsigned stamps) {
  prime();
  timer.time(launch);
  const Span span = witness_.take(stamps);
  busy_wait(rest_after(span.duration(), stamps));
  return span;
}

}  // namespace gputime
