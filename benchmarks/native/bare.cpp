#include "benchmarks/native/bare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <mutex>
#include <utility>

#include "harness/cupti/decoder.hpp"
#include "harness/cupti/loader.hpp"
#include "kernels/probes.hpp"

namespace gputime::benchmark {
namespace {

/// Calls `read` once to warm up, and then once for each sample.
template <typename Read>
std::vector<double> loop(cudaStream_t stream, int samples, const Read& read) {
  std::vector<double> readings;
  for (int sample = 0; sample <= samples; ++sample) {
    // Warm the launch path as the library does, so that only the timed regions differ.
    for (int launch = 0; launch < 3; ++launch) {
      launch_kernel(device::noop, {}, stream);
    }
    CUDA_CHECK(cudaStreamSynchronize(stream));
    readings.push_back(read());
    CUDA_CHECK(cudaStreamSynchronize(stream));
  }
  readings.erase(readings.begin());
  return readings;
}

std::vector<double> by_host(Subject& subject, cudaStream_t stream, int samples, bool synced) {
  return loop(stream, samples, [&] {
    const auto start = std::chrono::steady_clock::now();
    subject.launch(stream);
    if (synced) {
      CUDA_CHECK(cudaStreamSynchronize(stream));
    }
    const auto end = std::chrono::steady_clock::now();
    return std::chrono::duration<double, std::nano>{end - start}.count();
  });
}

std::vector<double> by_events(Subject& subject, cudaStream_t stream, int samples, bool gated) {
  constexpr std::uint64_t deadline_ns = 250'000'000;
  const Event start = make_event();
  const Event end = make_event();
  const Pinned<device::GateFlags> flags;
  std::uint32_t ticket = 0;
  return loop(stream, samples, [&] {
    ++ticket;
    if (gated) {
      launch_kernel(device::gate, {}, stream, flags.get(), ticket, deadline_ns);
    }
    CUDA_CHECK(cudaEventRecord(start.get(), stream));
    subject.launch(stream);
    CUDA_CHECK(cudaEventRecord(end.get(), stream));
    flags->released = ticket;
    CUDA_CHECK(cudaEventSynchronize(end.get()));
    if (flags->expired == ticket) {
      throw std::runtime_error("the gate opened at its deadline: launches block");
    }
    float milliseconds = 0;
    CUDA_CHECK(cudaEventElapsedTime(&milliseconds, start.get(), end.get()));
    return milliseconds * 1e6;
  });
}

/// Has CUPTI trace kernels, and nothing else, for as long as it lives.
class KernelTrace {
 public:
  explicit KernelTrace(CUpti_ActivityKind kind) : kind_(kind) {
    CUPTI_CHECK(register_callbacks(lend, take_back));
    CUPTI_CHECK(enable(kind_));
  }
  KernelTrace(const KernelTrace&) = delete;
  KernelTrace& operator=(const KernelTrace&) = delete;
  ~KernelTrace() {
    try {
      CUPTI_CHECK(disable(kind_));
      static_cast<void>(take());
      CUPTI_CHECK(finalize());
    } catch (const std::exception& error) {
      std::cerr << "CUPTI could not be detached: " << error.what() << '\n';
    }
  }

  /// The durations of all kernels but the empty ones between the samples.
  [[nodiscard]] static std::vector<double> take() {
    CUDA_CHECK(cudaDeviceSynchronize());
    CUPTI_CHECK(flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    const std::scoped_lock lock{mutex};
    const CUptiResult failure = std::exchange(last_failure, CUPTI_SUCCESS);
    auto found = std::exchange(kernels, {});
    cupti::check(failure, "cuptiActivityGetNextRecord");
    std::ranges::sort(found);
    std::vector<double> durations;
    durations.reserve(found.size());
    for (const auto& [start, end] : found) {
      durations.push_back(static_cast<double>(end - start));
    }
    return durations;
  }

 private:
  struct alignas(std::uint64_t) Buffer {
    std::array<std::uint8_t, std::size_t{1} << 20U> bytes;
  };

  static void lend(std::uint8_t** bytes, std::size_t* size, std::size_t* most_records) {
    *bytes = reinterpret_cast<std::uint8_t*>(new (std::nothrow) Buffer{});
    *size = *bytes == nullptr ? 0 : sizeof(Buffer);
    *most_records = 0;
  }

  static void take_back(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* bytes,
                        std::size_t /*size*/, std::size_t filled) {
    const std::unique_ptr<Buffer> buffer{reinterpret_cast<Buffer*>(bytes)};
    const std::scoped_lock lock{mutex};
    CUpti_Activity* record = nullptr;
    CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
    while (filled > 0 &&
           (result = cupti::library().next_record(bytes, filled, &record)) == CUPTI_SUCCESS) {
      if (record->kind == CUPTI_ACTIVITY_KIND_KERNEL ||
          record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        const auto& kernel = *reinterpret_cast<const cupti::KernelRecord*>(record);
        if (kernel.name == nullptr ||
            std::string_view{kernel.name}.find("noop") == std::string_view::npos) {
          kernels.emplace_back(kernel.start, kernel.end);
        }
      }
    }
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) {
      last_failure = result;
    }
  }

  // CUPTI's callbacks take no context.
  static inline std::mutex mutex;
  static inline std::vector<std::pair<std::uint64_t, std::uint64_t>> kernels;
  static inline CUptiResult last_failure = CUPTI_SUCCESS;

  CUpti_ActivityKind kind_;
};

std::vector<double> by_cupti(Subject& subject, cudaStream_t stream, int samples, bool serial) {
  const KernelTrace trace(serial ? CUPTI_ACTIVITY_KIND_KERNEL
                                 : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  loop(stream, samples, [&] {
    subject.launch(stream);
    return 0.0;
  });
  std::vector<double> readings = KernelTrace::take();
  if (std::ssize(readings) != samples + 1) {
    throw std::runtime_error(
        fmt::format("CUPTI gave {} records for {} launches", readings.size(), samples + 1));
  }
  readings.erase(readings.begin());
  return readings;
}

}  // namespace

std::vector<double> bare_loop(Method method, Subject& subject, cudaStream_t stream, int samples) {
  switch (method) {
    case Method::host:
    case Method::host_synced:
      return by_host(subject, stream, samples, method == Method::host_synced);
    case Method::events:
    case Method::events_gated:
      return by_events(subject, stream, samples, method == Method::events_gated);
    case Method::cupti_concurrent:
    case Method::cupti_serial:
      return by_cupti(subject, stream, samples, method == Method::cupti_serial);
  }
  throw std::invalid_argument("no such method");
}

}  // namespace gputime::benchmark
