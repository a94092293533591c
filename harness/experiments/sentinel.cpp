#include "harness/experiments/sentinel.hpp"

#include <fstream>
#include <utility>

#include "harness/experiments/nvtx_range.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime {
namespace {

using std::chrono::steady_clock;

constexpr Nanoseconds look_interval = 250ms;

/// How long this thread has been ready to run without a core. Zero where the kernel does not say.
Nanoseconds runqueue_wait() {
  std::int64_t running_ns = 0;
  std::int64_t waiting_ns = 0;
  std::ifstream{"/proc/thread-self/schedstat"} >> running_ns >> waiting_ns;
  return Nanoseconds{waiting_ns};
}

/// Reads the clock in a loop, and sums the gaps that are too long for an interrupt. Unlike the run
/// queue's wait time, this includes time that a hypervisor steals.
Nanoseconds time_lost_in(Nanoseconds duration) {
  Nanoseconds lost{};
  auto last = steady_clock::now();
  for (const auto end = last + duration; last < end;) {
    const auto now = steady_clock::now();
    if (now - last > 200us) {
      lost += now - last;
    }
    last = now;
  }
  return lost;
}

}  // namespace

Sentinel::Sentinel(Bench& bench, std::string uuid)
    : bench_(&bench), uuid_(std::move(uuid)), runqueue_at_start_(runqueue_wait()) {}

void Sentinel::look(Nanoseconds duration) {
  const NvtxRange range("sentinel");

  launch_kernel(device::watch, {}, bench_->stream(), duration.count(), watch_.data());
  seen_.add(declared_.host_lost, time_lost_in(duration));
  const device::Watch watch = watch_.download(bench_->stream()).front();
  seen_.add(declared_.watched, Nanoseconds{watch.elapsed_ns});
  const Nanoseconds gap{watch.largest_gap_ns};
  seen_.add(declared_.gpu_gap, gap);
  if (duration == long_look) {
    bench_->crowded = gap > 200us;
  }
  const auto sm_khz = static_cast<std::int64_t>(watch.cycles * 1'000'000 /
                                                std::max<std::uint64_t>(watch.elapsed_ns, 1));
  seen_.add_number(declared_.sm_khz, sm_khz);

  const Shape shape = bench_->sizing().whole_gpu();
  launch_kernel(device::canary, shape, bench_->stream(), sink_.data(), bench_->witness().stamps());
  const Span canary = bench_->witness().take(shape.blocks);
  seen_.add(declared_.canary, canary.duration());
  seen_.add_number(declared_.canary_cycles, canary.cycles);

  if (const auto reasons = nvml_.clock_reasons(uuid_)) {
    seen_.add_number(declared_.clock_reasons, *reasons);
  }

  const HostClocks now = read_host_clocks();
  // Over a shorter time, the delay between the two reads would look like a slew.
  if (const Nanoseconds passed = now.raw - compared_.raw; passed >= 20ms) {
    seen_.add(declared_.between_looks, passed);
    seen_.add(declared_.realtime_gain, now.real - compared_.real - passed);
    compared_ = now;
  }
  last_look_ = steady_clock::now();
}

Sentinel::HostClocks Sentinel::read_host_clocks() {
  // The tightest of a few tries, since an interrupt between the reads would look like a slew.
  HostClocks best{};
  auto tightest = Nanoseconds::max();
  for (int attempt = 0; attempt < 5; ++attempt) {
    const Nanoseconds before = host_now();
    const Nanoseconds real = time_by(CLOCK_REALTIME);
    if (const Nanoseconds width = host_now() - before; width < tightest) {
      tightest = width;
      best = {before + width / 2, real};
    }
  }
  return best;
}

void Sentinel::look_if_due() {
  if (steady_clock::now() - last_look_ >= look_interval) {
    look();
  }
}

Measurement Sentinel::report() {
  const auto now = steady_clock::now();
  const Nanoseconds waited = runqueue_wait();
  seen_.experiment = declared_.experiment.id;
  seen_[declared_.wall] = Nanoseconds{now - std::exchange(period_start_, now)}.count();
  seen_[declared_.runqueue] = (waited - std::exchange(runqueue_at_start_, waited)).count();
  return std::exchange(seen_, {});
}

}  // namespace gputime
