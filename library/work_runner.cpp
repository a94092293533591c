#include "library/work_runner.hpp"

namespace gputime::own {

Rig::Rig(const Work& work, const Options& options)
    : work_(&work), options_(&options), bench_(Level::quick, 0) {
  // Pinning a page for the gate and freeing it takes 2 ms, unless a neighbour keeps it pinned. This
  // one is never used or freed, so it does no harm after a reset or at the process's exit. It is
  // volatile so that leak checkers still find the pointer.
  [[maybe_unused]] static const auto* const volatile neighbour = new Pinned<char>;
  if (options.cache == Cache::flushed) {
    ballast_.emplace(std::size_t{2} * device_attribute(cudaDevAttrL2CacheSize));
  }
}

void Rig::call(const Work& work) const {
  try {
    work(bench_.stream());
  } catch (const std::exception&) {
    throw WorkFailed{std::current_exception()};
  }
}

void Rig::prepare() {
  // Work that left the stream must not overlap the set-up.
  CUDA_CHECK(cudaDeviceSynchronize());
  if (options_->set_up) {
    call(options_->set_up);
    CUDA_CHECK(cudaDeviceSynchronize());
  }
  settle();
}

void Rig::settle() {
  if (ballast_) {
    ballast_->fill_bytes(1, bench_.stream());
  }
}

Measurement try_to_measure(const std::function<void(Measurement&)>& procedure) {
  Measurement result;
  try {
    procedure(result);
  } catch (const Unsupported& absent) {
    result = {.status = absent.status(), .problem = absent.what()};
  } catch (const std::runtime_error& error) {
    result = {.status = Status::error, .problem = error.what()};
  }
  // Throws after an error that has poisoned the context.
  CUDA_CHECK(cudaDeviceSynchronize());
  return result;
}

}  // namespace gputime::own
