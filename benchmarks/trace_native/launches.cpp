// Launches an empty kernel in bursts, and prints what that cost as a line of JSON.

#include <nlohmann/json.hpp>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <ctime>
#include <iostream>
#include <system_error>

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/owners.hpp"
#include "kernels/probes.hpp"

namespace gputime::benchmark {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Launches block once about a thousand are pending.
constexpr int burst = 500;

void launch(int launches, cudaStream_t stream) {
  for (int left = launches; left > 0; left -= burst) {
    for (int index = 0; index < std::min(left, burst); ++index) {
      launch_kernel(device::noop, {}, stream);
    }
    CUDA_CHECK(cudaStreamSynchronize(stream));
  }
}

double peak_mb() {
  rusage usage{};
  if (getrusage(RUSAGE_SELF, &usage) != 0) {
    throw std::system_error(errno, std::generic_category(), "getrusage");
  }
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

nlohmann::json measure(int launches) {
  cudaDeviceProp gpu{};
  CUDA_CHECK(cudaGetDeviceProperties(&gpu, 0));
  const Stream stream = make_stream();
  // The first burst is not timed, because it loads the kernel and starts the tracer.
  launch(burst, stream.get());

  const int timed = launches - burst;
  const std::clock_t cpu_start = std::clock();
  const Clock::time_point start = Clock::now();
  launch(timed, stream.get());
  const Clock::time_point end = Clock::now();
  const double cpu_s = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  return {{"gpu", gpu.name},
          {"launches", launches},
          {"launch_us", Seconds{end - start}.count() * 1e6 / timed},
          {"cpu_us", cpu_s * 1e6 / timed},
          {"peak_mb", peak_mb()},
          {"done_at_s", Seconds{end.time_since_epoch()}.count()}};
}

int launches_in(std::string_view text) {
  int launches = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), launches);
  if (error != std::errc{} || end != text.end() || launches <= burst) {
    throw std::invalid_argument("give the number of launches, above " + std::to_string(burst));
  }
  return launches;
}

}  // namespace
}  // namespace gputime::benchmark

int main(int count, char** words) {
  try {
    const int launches = gputime::benchmark::launches_in(count == 2 ? words[1] : "");
    std::cout << gputime::benchmark::measure(launches) << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "tracing_launches: " << error.what() << '\n';
    return 1;
  }
}
