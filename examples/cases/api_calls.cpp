// cudaMalloc, cudaDeviceReset and cudaStreamCreate take far longer than the kernels. Are they
// really that slow?
//
//   gputime trace -- api_calls

#include <vector>

#include "examples/cases/example.hpp"
#include "kernels/factories.hpp"

namespace gputime::example {
namespace {

void launch_each_on_a_new_stream() {
  constexpr int launches = 2000;
  const Nanoseconds start = host_now();
  const DeviceArray<float> data(1024);
  show("the first cudaMalloc", host_now() - start);

  const auto kernel = make_spin(std::chrono::microseconds{6});
  std::vector<Stream> streams;
  std::vector<Event> events;
  const Nanoseconds loop = host_time([&] {
    for (int launch = 0; launch < launches; ++launch) {
      streams.push_back(make_stream());
      events.push_back(make_event());
      kernel.launch(streams.back().get(), nullptr);
      record_event(events.back(), streams.back().get());
    }
    CUDA_CHECK(cudaDeviceSynchronize());
  });
  show("each kernel of 6 µs", loop / launches);
}

void api_calls() {
  launch_each_on_a_new_stream();
  show("cudaDeviceReset", host_time([] { CUDA_CHECK(cudaDeviceReset()); }));
}

}  // namespace
}  // namespace gputime::example

int main() { return gputime::example::run(gputime::example::api_calls); }
