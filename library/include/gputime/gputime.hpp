#pragma once

// Times your own GPU work. C++17, for host code in .cpp and .cu files.
//
//   std::cout << gputime::measure([&](cudaStream_t stream) {
//     kernel<<<blocks, threads, 0, stream>>>(data);
//   });

#include <filesystem>
#include <functional>
#include <iosfwd>

#include "gputime/timings.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): a cudaStream_t points to one.

namespace gputime {

/// Queues work on the stream and returns. The stream lives only as long as the call of `measure`.
using Work = std::function<void(CUstream_st* stream)>;

/// Later releases add fields only at the end.
struct Options {
  /// The title of the table. `gputime compare` also pairs records by this name.
  std::string name = "kernel";
  /// The methods to use. If this is empty, all six are used.
  std::vector<Method> methods;
  Cache cache = Cache::warm;
  /// Runs before every call of the work, and finishes before the work starts. It is not timed.
  Work set_up;
  /// Sampling stops once the median is known to this relative precision, or to 0.1 µs or one step
  /// of the clock.
  double precision = 0.01;
  int min_samples = 31;
  int max_samples = 1000;
  /// The limit for each method. It overrides `min_samples`, but at least 9 samples are taken,
  /// because the confidence interval needs them.
  Microseconds time_limit = std::chrono::seconds{1};
  /// Whether CUPTI traces one call to see what it launches. Without that `measure` returns sooner,
  /// cannot count kernels, and states a wider uncertainty.
  bool inspect = true;
};

#pragma GCC visibility push(default)

/// Calls `work` many times on the current device, which should be idle. Calls from several threads
/// take turns, and no other thread may call CUDA while CUPTI is in use. Throws
/// std::invalid_argument for bad options or a call from within the work, and std::runtime_error if
/// CUDA fails. Exceptions from `work` are rethrown.
[[nodiscard]] Timings measure(const Work& work, const Options& options = {});

/// A table with a histogram for each method, the notices, and the best calibrated time.
std::ostream& operator<<(std::ostream& out, const Timings& timings);

/// Writes a record for `gputime report` and `gputime compare` into the folder, under a new name,
/// and returns its path. Throws std::runtime_error.
std::filesystem::path save(const Timings& timings, const std::filesystem::path& folder);

#pragma GCC visibility pop

}  // namespace gputime
