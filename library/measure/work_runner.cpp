#include "library/measure/work_runner.hpp"

namespace gputime::own {
namespace {

void guarded(const Work& work, cudaStream_t stream) {
  try {
    work(stream);
  } catch (const std::exception&) {
    throw WorkFailed{std::current_exception()};
  }
}

}  // namespace

void WorkRunner::call(const Work& work) const {
  lock_->later_call([&] { guarded(work, bench().stream()); });
}

void WorkRunner::launch_first() const {
  lock_->first_call([&] { guarded(*work_, bench().stream()); });
}

void WorkRunner::run_set_up() const {
  // Work on other streams must not overlap the set-up.
  CUDA_CHECK(cudaDeviceSynchronize());
  if (const Work& set_up = guest_->options().set_up) {
    call(set_up);
    CUDA_CHECK(cudaDeviceSynchronize());
  }
}

void WorkRunner::prepare() const {
  run_set_up();
  guest_->queue_cache_state();
}

void WorkRunner::launch_untimed() const {
  if (guest_->options().set_up) {
    run_set_up();
  }
  launch();
}

}  // namespace gputime::own
