// After a warm-up, the first of two identical norm computations is still slow under a profiler.
// Why?
//
//   gputime trace --from-start off -- slow_first_call

#include "examples/cases/example.hpp"
#include "harness/experiments/nvtx_range.hpp"

namespace gputime::example {
namespace {

void slow_first_call() {
  const auto norm = prepare(kernel_named("norm"));
  const auto time_norm = [&](const char* label) {
    const NvtxRange range(label);
    return host_time([&] { launch_and_wait(norm); });
  };
  time_norm("warm-up");

  CUDA_CHECK(cudaProfilerStart());
  const Nanoseconds first = time_norm("first norm");
  const Nanoseconds second = time_norm("second norm");
  CUDA_CHECK(cudaProfilerStop());
  show("first norm", first);
  show("second norm", second);
}

}  // namespace
}  // namespace gputime::example

int main() { return gputime::example::run(gputime::example::slow_first_call); }
