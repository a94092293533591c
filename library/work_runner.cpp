#include "library/work_runner.hpp"

namespace gputime::own {

WorkRunner::WorkRunner(const Work& work, const Options& options)
    : work_(&work), options_(&options), bench_(Level::quick, 0) {
  // Pinning a page for the gate and freeing it takes 2 ms, unless another allocation keeps the page
  // pinned. This allocation is never used or freed, so it does no harm after a reset or at the
  // process's exit. The pointer is volatile so that leak checkers still find it.
  [[maybe_unused]] static const auto* const volatile page_holder = new Pinned<char>;
  if (options.cache == Cache::flushed) {
    ballast_.emplace(std::size_t{2} * device_attribute(cudaDevAttrL2CacheSize));
  }
}

void WorkRunner::call(const Work& work) const {
  try {
    work(bench_.stream());
  } catch (const std::exception&) {
    throw WorkFailed{std::current_exception()};
  }
}

void WorkRunner::prepare() {
  // Work on other streams must not overlap the set-up.
  CUDA_CHECK(cudaDeviceSynchronize());
  if (options_->set_up) {
    call(options_->set_up);
    CUDA_CHECK(cudaDeviceSynchronize());
  }
  queue_cache_state();
}

void WorkRunner::queue_cache_state() {
  if (ballast_) {
    ballast_->fill_bytes(1, bench_.stream());
  }
}

}  // namespace gputime::own
