// Three timers give three different times for one kernel. Which is right?
//
//   gputime trace --from-start off -- three_timers

#include "examples/cases/example.hpp"

namespace gputime::example {
namespace {

void three_timers() {
  constexpr int repeats = 100;
  // Only 128 tokens, because the timers differ more for a shorter kernel.
  const auto attention = prepare(kernel_named("attention"), std::size_t{128} << 10U);
  launch_and_wait(attention);

  const Nanoseconds loop = host_time([&] {
    for (int repeat = 0; repeat < repeats; ++repeat) {
      attention.launch(nullptr, nullptr);
    }
    CUDA_CHECK(cudaDeviceSynchronize());
  });
  show("in a loop", loop / repeats);

  const Event start = make_event();
  const Event end = make_event();
  record_event(start, nullptr);
  launch_and_wait(attention);
  record_event(end, nullptr);
  show("by events around a synchronizing call", event_time(start, end));

  CUDA_CHECK(cudaProfilerStart());
  const Nanoseconds once = host_time([&] { launch_and_wait(attention); });
  CUDA_CHECK(cudaProfilerStop());
  show("profiled once", once);
}

}  // namespace
}  // namespace gputime::example

int main() { return gputime::example::run(gputime::example::three_timers); }
