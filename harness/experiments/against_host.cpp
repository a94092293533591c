#include <algorithm>
#include <vector>

#include "harness/cupti/tracer.hpp"
#include "harness/experiments/bench.hpp"
#include "harness/experiments/procedures.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime::experiment {
namespace {

/// One moment on two clocks.
struct Moment {
  /// The middle of the host's interval around the other clock's reading.
  Nanoseconds host;
  Nanoseconds other;
  /// The length of that interval. `host` is uncertain by at most half of it.
  Nanoseconds round_trip;
};

/// Asks a running kernel for %globaltimer through mapped memory, `count` times.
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
    const Nanoseconds sent = host_now();
    mailbox->ping = ping;
    while (!mailbox->has_answered(ping)) {
      if (host_now() - sent > deadline) {
        bench.sync();
        throw std::runtime_error("the GPU did not answer through mapped memory");
      }
    }
    const Nanoseconds trip = host_now() - sent;
    if (ping > discarded) {
      moments.push_back({sent + trip / 2, Nanoseconds{mailbox->time_ns()}, trip});
    }
  }
  bench.sync();
  return moments;
}

/// Pair n is the n-th time stamp before the wait and the n-th after it. Both stamps include the
/// same latency, so it cancels in their difference.
constexpr unsigned pairs = 31;

/// Long enough that a few microseconds of jitter are a small part of the 0.1% allowed.
void wait_between(Bench& bench) {
  busy_wait(bench.by_level<Nanoseconds>(20ms, 1s));
  bench.prime();
}

/// Calls `mark(n)` for both ends of every pair. The moments still lack the other clock's times.
std::vector<Moment> mark_pairs(Bench& bench, const auto& mark) {
  std::vector<Moment> moments;
  bench.prime();
  for (unsigned index = 0; index < 2 * pairs; ++index) {
    if (index == pairs) {
      wait_between(bench);
    }
    const Nanoseconds before = host_now();
    mark(index);
    bench.sync();
    moments.push_back({.host = before + (host_now() - before) / 2});
  }
  return moments;
}

/// The one kernel of each tag.
std::vector<cupti::Activity> tagged_kernels(cupti::Tracer& tracer, std::size_t tags) {
  const auto groups = tracer.stop().by_tag(cupti::Activity::Kind::kernel, tags);
  std::vector<cupti::Activity> kernels;
  for (std::size_t tag = 0; tag < tags; ++tag) {
    if (groups[tag].size() != 1 || !groups[tag].front().is_timed()) {
      throw cupti::LostRecords("CUPTI did not give one timed kernel record for each launch");
    }
    kernels.push_back(groups[tag].front());
  }
  return kernels;
}

/// Both ends of every pair. Only the other clock's difference within a pair has a meaning.
std::vector<Moment> paired_moments(Clock clock, Bench& bench) {
  std::vector<Moment> moments;
  if (clock == Clock::gpu) {
    moments = handshake(bench, pairs);
    wait_between(bench);
    std::ranges::copy(handshake(bench, pairs), std::back_inserter(moments));
  } else if (clock == Clock::events) {
    std::vector<Event> events(std::size_t{2} * pairs);
    std::ranges::generate(events, [] { return make_event(); });
    moments = mark_pairs(bench, [&](unsigned end) { record_event(events[end], bench.stream()); });
    for (unsigned pair = 0; pair < pairs; ++pair) {
      moments[pairs + pair].other = event_time(events[pair], events[pairs + pair]);
    }
  } else {
    cupti::Tracer tracer;
    moments = mark_pairs(bench, [&](unsigned end) {
      const cupti::Tag tag(end);
      launch_kernel(device::noop, {}, bench.stream());
    });
    for (std::size_t end = 0;
         const cupti::Activity& kernel : tagged_kernels(tracer, moments.size())) {
      moments[end++].other = kernel.start;
    }
  }
  return moments;
}

Moment tightest_handshake(Bench& bench) {
  return std::ranges::min(handshake(bench, 64), {}, &Moment::round_trip);
}

/// Launches and waits, and returns the interval around both on `now`'s clock.
Span bracket(Bench& bench, const auto& now, device::Stamp* stamps) {
  const Nanoseconds before = now();
  launch_kernel(device::delay, {}, bench.stream(), 1000, stamps);
  bench.sync();
  return {before, now()};
}

void note_enclosure(const Causality& declared, Span call, Span kernel, Measurement& result) {
  result.add(declared.lead, kernel.start - call.start);
  result.add(declared.lag, call.end - kernel.end);
}

void gpu_causality(const Causality& declared, Bench& bench, int count, Measurement& result) {
  const Moment early = tightest_handshake(bench);
  std::vector<std::pair<Span, Span>> runs;
  for (int sample = 0; sample < count; ++sample) {
    const Span call = bracket(bench, host_now, bench.witness().stamps());
    runs.emplace_back(call, bench.witness().take());
  }
  const Moment late = tightest_handshake(bench);

  using Exact = std::chrono::duration<double, std::nano>;
  const double slope = Exact{late.host - early.host} / Exact{late.other - early.other};
  const auto on_host = [&](Nanoseconds stamp) {
    return early.host + std::chrono::round<Nanoseconds>(Exact{stamp - early.other} * slope);
  };
  for (const auto& [call, kernel] : runs) {
    note_enclosure(declared, call, {on_host(kernel.start), on_host(kernel.end)}, result);
  }
  result[declared.round_trip] = std::max(early.round_trip, late.round_trip).count();
}

void cupti_causality(const Causality& declared, Bench& bench, int count, Measurement& result) {
  // CUPTI aligns the two clocks itself, but cannot be more accurate than one round trip.
  result[declared.round_trip] = tightest_handshake(bench).round_trip.count();
  cupti::Tracer tracer;
  std::vector<Span> calls;
  calls.reserve(count);
  for (int sample = 0; sample < count; ++sample) {
    const cupti::Tag tag(sample);
    calls.push_back(bracket(bench, cupti::now, nullptr));
  }
  const auto kernels = tagged_kernels(tracer, calls.size());
  for (std::size_t call = 0; call < calls.size(); ++call) {
    note_enclosure(declared, calls[call], {kernels[call].start, kernels[call].end}, result);
  }
}

}  // namespace

void run(const ClockRate& declared, Bench& bench, Measurement& result) {
  const std::vector<Moment> moments = paired_moments(declared.clock, bench);
  for (unsigned pair = 0; pair < pairs; ++pair) {
    result.add(declared.elapsed, moments[pairs + pair].other - moments[pair].other);
    result.add(declared.host_elapsed, moments[pairs + pair].host - moments[pair].host);
  }
}

void run(const Causality& declared, Bench& bench, Measurement& result) {
  const int count = bench.by_level(350, 3500);
  if (declared.clock == Clock::gpu) {
    gpu_causality(declared, bench, count, result);
  } else {
    cupti_causality(declared, bench, count, result);
  }
}

}  // namespace gputime::experiment
