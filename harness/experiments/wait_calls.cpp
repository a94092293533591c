#include <atomic>

#include "harness/experiments/procedures.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime::experiment {
namespace {

cudaError_t restore_flags(const unsigned* flags) { return cudaSetDeviceFlags(*flags); }

/// One way to wait, and the stream whose work it waits for.
class Waiter {
 public:
  Waiter(SyncCall call, cudaStream_t usual)
      : call_(call), stream_(stream_for(call, usual)), done_(make_event(event_flags_for(call))) {
    if (call == SyncCall::blocking_stream || call == SyncCall::blocking_device) {
      CUDA_CHECK(cudaGetDeviceFlags(&flags_before_));
      CUDA_CHECK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
      blocking_.reset(&flags_before_);
    }
    record_event(earlier_, stream_);
  }
  /// A host function that is still queued would write to this object.
  ~Waiter() { warn_of_cuda_error(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); }

  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  /// For work that should take `duration`.
  void wait(Nanoseconds duration) {
    patience_ = duration + 5ms;
    switch (call_) {
      case SyncCall::stream:
      case SyncCall::legacy_stream:
      case SyncCall::per_thread_stream:
      case SyncCall::blocking_stream:
        CUDA_CHECK(cudaStreamSynchronize(stream_));
        break;
      case SyncCall::event:
      case SyncCall::blocking_event:
        record_event(done_, stream_);
        CUDA_CHECK(cudaEventSynchronize(done_.get()));
        break;
      case SyncCall::all_streams:
        launch_kernel(device::noop, {}, other_.get());
        [[fallthrough]];
      case SyncCall::device:
      case SyncCall::blocking_device:
        CUDA_CHECK(cudaDeviceSynchronize());
        break;
      case SyncCall::copy_to_host:
        CUDA_CHECK(cudaMemcpy(&scalar_, on_device_.data(), sizeof scalar_, cudaMemcpyDeviceToHost));
        break;
      case SyncCall::stream_poll:
        poll([&] { return cudaStreamQuery(stream_); });
        break;
      case SyncCall::event_poll:
        record_event(done_, stream_);
        poll([&] { return cudaEventQuery(done_.get()); });
        break;
      case SyncCall::elapsed_time_poll:
        record_event(done_, stream_);
        poll([&] { return cudaEventElapsedTime(&scalar_, earlier_.get(), done_.get()); });
        break;
      case SyncCall::host_function:
        called_ = false;
        CUDA_CHECK(cudaLaunchHostFunc(
            stream_, [](void* self) { static_cast<Waiter*>(self)->called_ = true; }, this));
        poll([&] { return called_ ? cudaSuccess : cudaErrorNotReady; });
        break;
    }
  }

 private:
  static cudaStream_t stream_for(SyncCall call, cudaStream_t usual) {
    if (call == SyncCall::legacy_stream || call == SyncCall::copy_to_host) {
      return nullptr;
    }
    return call == SyncCall::per_thread_stream ? cudaStreamPerThread : usual;
  }

  static unsigned event_flags_for(SyncCall call) {
    if (call == SyncCall::blocking_event) {
      return cudaEventBlockingSync;
    }
    return call == SyncCall::event ? cudaEventDisableTiming : cudaEventDefault;
  }

  /// A poll that never succeeds ends in a sync, and so counts as late instead of hanging.
  void poll(const auto& query) const {
    const Nanoseconds deadline = host_now() + patience_;
    cudaError_t state = query();
    while (state == cudaErrorNotReady && host_now() < deadline) {
      state = query();
    }
    check_cuda(state == cudaErrorNotReady ? cudaStreamSynchronize(stream_) : state,
               row_of(sync_calls, call_).description);
  }

  SyncCall call_;
  cudaStream_t stream_;
  Stream other_ = make_stream();
  Event earlier_ = make_event();
  Event done_;
  DeviceArray<float> on_device_{1};
  Nanoseconds patience_{};
  float scalar_ = 0;
  std::atomic<bool> called_ = false;
  unsigned flags_before_ = 0;
  /// Syncs sleep while this is set.
  Owner<unsigned*, restore_flags> blocking_;
};

}  // namespace

void run(const SyncWait& declared, Bench& bench, Measurement& result) {
  const Pinned<device::Beacon> beacon;
  Waiter waiter(declared.call, bench.stream());
  WitnessBuffer witness(1, waiter.stream());
  const auto launch_and_wait = [&](Nanoseconds duration, device::Stamp* stamps) {
    beacon->finished = 0;
    const Nanoseconds synced = host_time([&] {
      launch_kernel(device::beacon, {}, waiter.stream(), beacon.get(), duration.count(), stamps);
      waiter.wait(duration);
    });
    ++result[declared.syncs];
    if (beacon->finished == 0) {
      result.count_offender(declared.early,
                            "returned after " + std::to_string(synced.count()) + " ns");
      CUDA_CHECK(cudaStreamSynchronize(waiter.stream()));
    }
    return synced;
  };
  result[declared.early] = 0;
  // A wait may spin at first and then change its method, or give up.
  launch_and_wait(bench.by_level(2ms, 100ms), nullptr);
  for (int repeat = bench.repeats(); repeat > 0; --repeat) {
    bench.prime();
    result.add(declared.synced, launch_and_wait(200us, witness.stamps()));
    result.add(declared.witness, witness.take().duration());
  }
}

}  // namespace gputime::experiment
