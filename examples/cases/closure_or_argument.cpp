// Is a kernel slower if it captures its array than if it takes it as an argument?
//
//   gputime trace -- closure_or_argument

#include "examples/cases/example.hpp"
#include "harness/experiments/nvtx_range.hpp"

namespace gputime::example {
namespace {

void closure_or_argument() {
  constexpr int repeats = 1000;
  for (const Kernel& kernel : {kernel_named("fill_closure"), kernel_named("fill_direct")}) {
    const auto fill = prepare(kernel);
    launch_and_wait(fill);

    const NvtxRange range(std::string{kernel.name});
    const Nanoseconds loop = host_time([&] {
      for (int repeat = 0; repeat < repeats; ++repeat) {
        fill.launch(nullptr, nullptr);
      }
      CUDA_CHECK(cudaDeviceSynchronize());
    });
    show(kernel.name, loop / repeats);
  }
}

}  // namespace
}  // namespace gputime::example

int main() { return gputime::example::run(gputime::example::closure_or_argument); }
