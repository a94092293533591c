#include <boost/asio/packaged_task.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include <algorithm>
#include <cmath>
#include <future>
#include <optional>
#include <random>

#include "harness/experiments/bench.hpp"
#include "harness/experiments/driver_api.hpp"
#include "harness/methods/clock_reads.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/owners.hpp"
#include "library/audit/side_queue.hpp"
#include "library/audit/timer_trials.hpp"
#include "library/measure/guest_probes.hpp"

namespace gputime::auditing {
namespace {

/// Several times any L2 cache. On the fastest GPUs a memset of it takes about 70 µs, which is well
/// above the cost of the launches around it.
constexpr std::size_t transfer_bytes = std::size_t{512} << 20U;

void pause_on_host(void* /*data*/ = nullptr) { busy_wait(pause_length); }

class WitnessedWork final : public WorkSource {
 public:
  WitnessedWork() {
    static const DriverFunction<decltype(cuCtxGetCurrent)> get_context("cuCtxGetCurrent");
    static const DriverFunction<decltype(cuCtxSetCurrent)> set_context("cuCtxSetCurrent");
    CUcontext context = nullptr;
    get_context(&context);
    on_other_thread([&] { set_context(context); });
  }

  /// Waits for the device: a timer that stopped the audit may have left kernels running.
  ~WitnessedWork() override {
    warn_of_cuda_error(cudaDeviceSynchronize(), "waiting for the audit's work");
  }

  void choose(Situation situation, Measurement& result) override {
    situation_ = situation;
    if (situation == Situation::dependent_launch) {
      require_hopper("programmatic dependent launches");
    }
    start_trial(0);
    launch(own_stream_.get());
    if (executions_in(finish_trial()).size() != 1) {
      throw std::runtime_error("the audit's work left no witness");
    }
    if (const TimerTrials declared{situation}; situation == Situation::l2_read) {
      result[declared.cold] = time_of_read(true);
      result[declared.warm] = time_of_read(false);
    } else if (info_of(situation).is_plain()) {
      result[declared.round_trip] = time_of_round_trip();
    }
  }

  void start_trial(int trial) override {
    const SituationInfo& situation = info_of(situation_);
    length_ = situation.length;
    // With round lengths, an exact timer would seem to have a coarse resolution.
    if (situation.is_plain()) {
      length_ += Nanoseconds{random_() % std::min<Nanoseconds>(length_ / 10, 10us).count()};
    }
    side_queue_ = {};
    phase_ = trial;
    call_ = 0;
    ++serial_;
    count_.fill_bytes(0, own_stream_.get());
    CUDA_CHECK(cudaDeviceSynchronize());
  }

  void launch(cudaStream_t stream) override {
    const auto in_turn = [&](const auto& lengths) {
      return lengths.at((call_ + phase_) % lengths.size());
    };
    switch (situation_) {
      case Situation::host_delay:
        pause_on_host();
        spin(stream, length_);
        break;
      case Situation::gap:
        // Unlike a pause between the launches, this is still there in a graph or behind a gate.
        spin(stream, length_);
        CUDA_CHECK(cudaLaunchHostFunc(stream, pause_on_host, nullptr));
        spin(stream, length_, 1);
        break;
      case Situation::overlap:
        launch_forked(stream, length_);
        break;
      case Situation::dependent_launch:
        launch_dependent_pair(stream);
        break;
      case Situation::joined_fork:
        launch_forked(stream, length_ / 10);
        break;
      case Situation::unjoined_stream:
        if (const Nanoseconds due = side_queue_.kernel_for_call(length_, host_now()); due > 0ns) {
          spin(side_stream_.get(), due);
        }
        break;
      case Situation::other_thread:
        launch_from_other_thread(stream);
        break;
      case Situation::copy:
      case Situation::memset:
        launch_transfer(stream);
        break;
      case Situation::l2_read:
        launch_kernel(device::logged_chase, {}, stream, log(), tag(0), zeros().data());
        break;
      case Situation::slow_first_call:
        spin(stream, call_ == 0 ? first_call_length : length_);
        break;
      case Situation::occasional_work:
        spin(stream, in_turn(occasional_lengths));
        break;
      case Situation::mixed_lengths:
        spin(stream, in_turn(mixed_lengths));
        break;
      case Situation::drift:
        spin(stream, drifted_length(call_));
        break;
      default:
        spin(stream, length_);
    }
    ++call_;
  }

  [[nodiscard]] std::vector<device::LogEntry> finish_trial() override {
    CUDA_CHECK(cudaDeviceSynchronize());
    const unsigned count =
        std::min(count_.download(own_stream_.get()).front(), device::WitnessLog::capacity);
    std::vector<device::LogEntry> entries;
    if (count > 0) {
      entries = entries_.download(own_stream_.get(), 0, count);
    }
    std::erase_if(entries, [&](const device::LogEntry& each) { return each.tag.trial != serial_; });
    return entries;
  }

 private:
  /// Waits for the function, and passes on what it throws.
  void on_other_thread(const Launch& function) {
    boost::asio::post(other_thread_, std::packaged_task<void()>{function}).get();
  }

  void spin(cudaStream_t stream, Nanoseconds duration, std::uint32_t part = 0) const {
    launch_kernel(device::logged_spin, {}, stream, log(), tag(part), duration.count(),
                  device::Dependency::none);
  }

  void launch_dependent_pair(cudaStream_t stream) const {
    launch_kernel(device::logged_spin, {}, stream, log(), tag(0), length_.count(),
                  device::Dependency::primary);
    launch_dependent(device::logged_spin, stream, log(), tag(1), length_.count(),
                     device::Dependency::dependent);
  }

  void launch_forked(cudaStream_t stream, Nanoseconds on_stream) const {
    record_event(forked_, stream);
    CUDA_CHECK(cudaStreamWaitEvent(side_stream_.get(), forked_.get()));
    spin(stream, on_stream);
    spin(side_stream_.get(), length_, 1);
    record_event(joined_, side_stream_.get());
    CUDA_CHECK(cudaStreamWaitEvent(stream, joined_.get()));
  }

  void launch_from_other_thread(cudaStream_t stream) {
    if (stream == cudaStreamPerThread) {
      throw std::runtime_error("another thread cannot launch on this thread's default stream");
    }
    on_other_thread([&] { spin(stream, length_); });
  }

  void launch_transfer(cudaStream_t stream) {
    const DeviceArray<std::uint32_t>& buffer = zeros();
    spin(stream, 0ns);
    if (situation_ == Situation::memset) {
      buffer.fill_bytes(0, stream);
    } else {
      CUDA_CHECK(cudaMemcpyAsync(buffer.data() + buffer.size() / 2, buffer.data(),
                                 buffer.bytes() / 2, cudaMemcpyDeviceToDevice, stream));
    }
    spin(stream, 0ns, 1);
  }

  /// Made on first use, which is in `choose`.
  const DeviceArray<std::uint32_t>& zeros() {
    if (!zeros_) {
      zeros_.emplace(transfer_bytes / sizeof(std::uint32_t)).fill_bytes(0, own_stream_.get());
    }
    return *zeros_;
  }

  [[nodiscard]] std::int64_t time_of_round_trip() const {
    const auto trip = [&] {
      spin(own_stream_.get(), 0ns);
      CUDA_CHECK(cudaStreamSynchronize(own_stream_.get()));
    };
    Samples trips(fewest_samples);
    std::ranges::generate(trips, [&] { return static_cast<double>(host_time(trip).count()); });
    return std::llround(median(trips));
  }

  /// The median witness of `l2_read`.
  [[nodiscard]] std::int64_t time_of_read(bool flushed) {
    start_trial(0);
    for (int sample = 0; sample < fewest_samples; ++sample) {
      if (flushed) {
        const auto blocks =
            static_cast<unsigned>(4 * device_attribute(cudaDevAttrMultiProcessorCount));
        launch_kernel(device::read_through_l2, {blocks, device::block_threads}, own_stream_.get(),
                      zeros().data(), zeros().size());
      }
      launch(own_stream_.get());
    }
    return std::llround(median(each_of(executions_in(finish_trial()), &Execution::span)));
  }

  [[nodiscard]] device::WitnessLog log() const { return {entries_.data(), count_.data()}; }
  [[nodiscard]] device::LaunchTag tag(std::uint32_t part) const { return {serial_, call_, part}; }

  DeviceArray<device::LogEntry> entries_{device::WitnessLog::capacity};
  DeviceArray<unsigned> count_{1};
  std::optional<DeviceArray<std::uint32_t>> zeros_;
  Stream own_stream_ = make_stream();
  Stream side_stream_ = make_stream();
  Event forked_ = make_event(cudaEventDisableTiming);
  Event joined_ = make_event(cudaEventDisableTiming);
  /// Always the same one, because CUDA and CUPTI set up each new thread at some cost.
  boost::asio::thread_pool other_thread_{1};
  std::minstd_rand random_{std::random_device{}()};

  Situation situation_{};
  /// Of the situation's main kernel in this trial.
  Nanoseconds length_{};
  SideQueue side_queue_;
  /// Where this trial starts in work that repeats in a cycle.
  std::uint32_t phase_ = 0;
  /// Counts all trials, so that a graph from an earlier one leaves no witness in this one.
  std::uint32_t serial_ = 0;
  std::uint32_t call_ = 0;
};

}  // namespace

std::unique_ptr<WorkSource> make_witnessed_work() { return std::make_unique<WitnessedWork>(); }

}  // namespace gputime::auditing
