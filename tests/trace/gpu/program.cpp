// A CUDA program to be traced. Each argument is a step.

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <memory>
#include <thread>

#include "examples/cases/example.hpp"
#include "harness/experiments/nvtx_range.hpp"
#include "kernels/probes.hpp"

namespace gputime::test {
namespace {

using namespace std::chrono_literals;

void spin(int launches, Nanoseconds each, cudaStream_t stream = nullptr) {
  for (int launch = 0; launch < launches; ++launch) {
    launch_kernel(device::delay, {}, stream, each.count(), nullptr);
  }
}

void wait() { CUDA_CHECK(cudaDeviceSynchronize()); }

void hundred() {
  spin(100, 100us);
  wait();
}

void outlast_a_flush() { std::this_thread::sleep_for(600ms); }

void threads() {
  std::vector<std::jthread> all;
  for (const char* label : {"a", "b", "c", "d"}) {
    all.emplace_back([label] {
      const NvtxRange range(label);
      spin(500, 20us, cudaStreamPerThread);
      wait();
    });
  }
}

void graph() {
  const Stream stream = make_stream();
  // In this mode an unsafe call in any thread, including the tracer's, invalidates the capture.
  CUDA_CHECK(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  spin(5, 100us, stream.get());
  outlast_a_flush();
  spin(5, 100us, stream.get());
  cudaGraph_t captured = nullptr;
  CUDA_CHECK(cudaStreamEndCapture(stream.get(), &captured));
  const Graph owner{captured};
  cudaGraphExec_t made = nullptr;
  CUDA_CHECK(cudaGraphInstantiate(&made, captured));
  const GraphExec runnable{made};
  const NvtxRange range("replay");
  for (int replay = 0; replay < 20; ++replay) {
    CUDA_CHECK(cudaGraphLaunch(made, stream.get()));
  }
  wait();
}

void memory() {
  {
    const DeviceArray<char> plain(std::size_t{64} << 20U);
  }
  void* pooled = nullptr;
  CUDA_CHECK(cudaMallocAsync(&pooled, std::size_t{8} << 20U, nullptr));
  CUDA_CHECK(cudaFreeAsync(pooled, nullptr));
  wait();
}

void overlap() {
  const Stream one = make_stream();
  const Stream other = make_stream();
  spin(1, 20ms, one.get());
  spin(1, 20ms, other.get());
  wait();
}

void jit() {
  const auto lattice = example::prepare(ptx_only_kernel);
  example::launch_and_wait(lattice);
  example::launch_and_wait(lattice);
}

void tiny() {
  for (int launch = 0; launch < 10'000; ++launch) {
    spin(1, 1us);
    wait();
  }
}

void early_range() {
  const auto scale = example::prepare(kernel_named("scale"));
  example::launch_and_wait(scale);
  {
    const NvtxRange range("step");
    for (int launch = 0; launch < 500; ++launch) {
      scale.launch(nullptr, nullptr);
    }
  }
  wait();
}

void refused() {
  long long duration = 1000;
  void* stamp = nullptr;
  std::array<void*, 2> arguments{&duration, static_cast<void*>(&stamp)};
  for (int launch = 0; launch < 50; ++launch) {
    // No GPU has blocks of this many threads.
    if (cudaLaunchKernel(reinterpret_cast<const void*>(device::delay), dim3{1}, dim3{2048},
                         arguments.data(), 0, nullptr) == cudaSuccess) {
      throw std::runtime_error("the launch was not refused");
    }
  }
  static_cast<void>(cudaGetLastError());
}

void copies() {
  constexpr std::size_t bytes = std::size_t{256} << 20U;
  const DeviceArray<char> source(bytes);
  std::vector<char> pageable(bytes);
  void* pinned = nullptr;
  CUDA_CHECK(cudaMallocHost(&pinned, bytes));
  const std::unique_ptr<void, decltype(&cudaFreeHost)> owner{pinned, cudaFreeHost};
  for (void* target : {static_cast<void*>(pageable.data()), pinned}) {
    for (int copy = 0; copy < 8; ++copy) {
      CUDA_CHECK(cudaMemcpy(target, source.data(), bytes, cudaMemcpyDeviceToHost));
    }
  }
}

void full_queue() {
  spin(1, 300ms);
  spin(2000, 1us);
  wait();
}

void worker() {
  const pid_t child = fork();
  if (child == 0) {
    hundred();
    _exit(0);
  }
  if (int status = 0; waitpid(child, &status, 0) != child || status != 0) {
    throw std::runtime_error("the worker failed");
  }
}

void crash() {
  prctl(PR_SET_DUMPABLE, 0);
  std::abort();
}

void take_step(std::string_view name) {
  const std::map<std::string_view, void (*)()> steps{
      {"open", [] { CUDA_CHECK(cudaSetDevice(0)); }},
      {"look_up", [] { CUDA_CHECK(cudaGetLastError()); }},
      {"hundred", hundred},
      {"unfinished", [] { spin(1, 500us); }},
      {"threads", threads},
      {"graph", graph},
      {"memory", memory},
      {"overlap", overlap},
      {"jit", jit},
      {"tiny", tiny},
      {"early_range", early_range},
      {"refused", refused},
      {"copies", copies},
      {"full_queue", full_queue},
      {"worker", worker},
      {"mark", [] { const NvtxRange range("mark"); }},
      {"start", [] { CUDA_CHECK(cudaProfilerStart()); }},
      {"stop", [] { CUDA_CHECK(cudaProfilerStop()); }},
      {"reset", [] { CUDA_CHECK(cudaDeviceReset()); }},
      {"rest", outlast_a_flush},
      {"crash", crash},
      {"kill", [] { kill(getpid(), SIGKILL); }}};
  steps.at(name)();
}

}  // namespace
}  // namespace gputime::test

int main(int count, char** words) {
  try {
    std::for_each(words + 1, words + count, gputime::test::take_step);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
