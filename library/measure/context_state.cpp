#include "library/measure/context_state.hpp"

#include "harness/experiments/bench.hpp"
#include "harness/experiments/driver_api.hpp"
#include "kernels/factories.hpp"

namespace gputime::own {

ContextState::ContextState() : rested_khz(device_attribute(cudaDevAttrClockRate)) {
  constexpr int count = 63;
  // From 3 to 5 µs, so that the steps of clocks and timers even out.
  for (int index = 0; index < count; ++index) {
    spins.push_back(make_spin(3us + Nanoseconds{2us} * index / count));
  }
}

ContextState& state_of_current_context() {
  static auto* const states = new std::map<unsigned long long, ContextState>;
  static const DriverFunction<decltype(cuCtxGetId)> context_id("cuCtxGetId");
  CUDA_CHECK(cudaDeviceSynchronize());
  // Unlike a context's address, its id is not used again after a reset.
  unsigned long long id = 0;
  context_id(nullptr, &id);
  return (*states)[id];
}

}  // namespace gputime::own
