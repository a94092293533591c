#include "harness/experiments/handshake.hpp"

#include "harness/methods/clock_reads.hpp"

namespace gputime {

std::vector<Moment> handshake(Bench& bench, unsigned count) {
  constexpr Nanoseconds deadline = std::chrono::seconds{2};
  // The first answer also waits for the kernel to start.
  constexpr unsigned discarded = 1;

  bench.gate().require_asynchronous_launches(bench.stream());
  const Pinned<device::Mailbox> mailbox;
  std::vector<Moment> moments;
  moments.reserve(count);
  launch_kernel(device::answer_pings, {}, bench.stream(), mailbox.get(), count + discarded,
                deadline.count());
  for (unsigned ping = 1; ping <= count + discarded; ++ping) {
    mailbox->time_ns = 0;
    const Nanoseconds sent = host_now();
    mailbox->ping = ping;
    while (mailbox->time_ns == 0) {
      if (host_now() - sent > deadline) {
        bench.sync();
        throw std::runtime_error("the GPU did not answer through mapped memory");
      }
    }
    const Nanoseconds trip = host_now() - sent;
    if (ping > discarded) {
      moments.push_back({sent + trip / 2, Nanoseconds{mailbox->time_ns}, trip});
    }
  }
  bench.sync();
  return moments;
}

}  // namespace gputime
