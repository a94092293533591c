#pragma once

#include <map>
#include <memory>
#include <optional>

#include "harness/experiments/witness_buffer.hpp"
#include "harness/methods/gate.hpp"
#include "harness/methods/timer.hpp"
#include "kernels/workload.hpp"

namespace gputime {

/// Large enough that a copy or a memset of each takes 100 µs or more.
struct TransferBuffers {
  Owner<std::uint32_t*, cudaFreeHost> host;
  std::size_t host_words;
  DeviceArray<std::uint32_t> source;
  DeviceArray<std::uint32_t> target;
};

/// The stream, gate, witness buffer and workloads that a worker's experiments share.
class Bench {
 public:
  /// By default a workload may take its share of the memory that is free now.
  /// Without a `borrowed` stream, the bench makes one of its own.
  Bench(Level level, std::uint32_t seed, std::size_t workload_bytes = 0,
        std::optional<cudaStream_t> borrowed = std::nullopt);

  [[nodiscard]] Level level() const { return level_; }
  template <typename Value>
  [[nodiscard]] Value by_level(Value quick, Value full) const {
    return level_ == Level::quick ? quick : full;
  }
  /// How many samples to take of something that lasts `duration`.
  [[nodiscard]] int sample_count(Nanoseconds duration) const;
  /// How many samples to take where the effect is far larger than the noise. With 15, the median's
  /// interval leaves out the two highest and the two lowest.
  [[nodiscard]] int repeats() const { return by_level(12, 51); }
  /// While another process uses the GPU, every sync waits for a time slice, and no number of
  /// samples gives a verdict. `sample_count` then returns the minimum, to save time.
  bool crowded = false;

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] const Sizing& sizing() const { return sizing_; }
  [[nodiscard]] Gate& gate() { return gate_; }
  [[nodiscard]] WitnessBuffer& witness() { return witness_; }
  /// Made on first use.
  [[nodiscard]] const Workload& workload(const Kernel& kernel);
  /// Made on first use.
  [[nodiscard]] const TransferBuffers& transfer_buffers();
  [[nodiscard]] std::unique_ptr<Timer> timer(Method method, std::optional<unsigned> kernels = 1);

  void sync() const { CUDA_CHECK(cudaStreamSynchronize(stream())); }
  /// Warms up the driver's launch path with empty kernels, and leaves the stream idle. A launch
  /// after a pause is up to ten times slower, which would look like a cost of the long kernel
  /// before it.
  void prime() const;

  /// Launches the workload with its witness.
  void launch(const Workload& workload) { workload.launch(stream(), witness_.stamps()); }
  /// Launches a kernel that waits, with its witness.
  void launch_delay(Nanoseconds duration, cudaStream_t on);
  /// One untimed run. Returns its witness.
  Nanoseconds run(const Workload& workload);
  /// Tells `warm_up` of a run that it did not make.
  void note_run(const Workload& workload, Nanoseconds duration);
  /// Makes sure that the workload has run, and returns how many samples to take of it.
  [[nodiscard]] int warm_up(const Workload& workload);
  /// Calls `prime` and takes one sample. Returns the witness of that execution.
  Span sample(Timer& timer, const Launch& launch, unsigned stamps = 1);

 private:
  Level level_;
  Stream own_stream_;
  cudaStream_t stream_;
  Sizing sizing_;
  Gate gate_;
  WitnessBuffer witness_;
  std::map<std::string_view, Workload> workloads_;
  std::unique_ptr<TransferBuffers> transfer_buffers_;
  std::map<const Workload*, Nanoseconds> long_runs_;
};

/// Queries an attribute of the current device.
[[nodiscard]] int device_attribute(cudaDeviceAttr attribute);
/// Throws Excused, which names the features, below compute capability 9.0.
void require_hopper(std::string_view features);

}  // namespace gputime
