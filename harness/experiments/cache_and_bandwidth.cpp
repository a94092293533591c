#include <algorithm>

#include "harness/experiments/procedures.hpp"
#include "kernels/factories.hpp"

namespace gputime::experiment {

namespace {

std::size_t l2_bytes() { return device_attribute(cudaDevAttrL2CacheSize); }

/// Rounded down to what `make_scale_of` really moves.
std::size_t whole_vectors(std::size_t bytes) { return bytes - bytes % 32; }

}  // namespace

void run(const L2Cache& declared, Bench& bench, Measurement& result) {
  // A third of the L2, because large L2s come in two halves that may each hold a copy.
  const auto workload = make_scale_of(l2_bytes() / 3, bench.sizing());
  const DeviceArray<std::uint8_t> ballast(2 * l2_bytes());
  workload.poison(bench.stream());
  bench.run(workload);
  // Warm and flushed runs differ by about a microsecond on a small L2, so a sample adds up several
  // runs to average out the rounding of a coarse timer.
  constexpr int runs_per_sample = 16;
  for (int sample = bench.by_level(9, 51); sample > 0; --sample) {
    Nanoseconds flushed{};
    Nanoseconds warm{};
    for (int repeat = 0; repeat < runs_per_sample; ++repeat) {
      ballast.fill_bytes(repeat, bench.stream());
      bench.sync();
      flushed += bench.run(workload);
      warm += bench.run(workload);
    }
    result.add(declared.flushed, flushed);
    result.add(declared.warm, warm);
  }
  workload.verify(bench.stream());
}

void run(const Bandwidth& declared, Bench& bench, Measurement& result) {
  // Each of the two buffers is eight times the L2 if there is room, and never under four.
  const std::size_t bytes = whole_vectors(std::min(16 * l2_bytes(), bench.sizing().budget_bytes));
  if (bytes < 8 * l2_bytes()) {
    throw Unsupported("too little free memory for two buffers of four times the L2");
  }
  const auto workload = make_scale_of(bytes, bench.sizing());
  const auto timer = bench.timer(Method::events_gated);
  const Launch launch = [&] { bench.launch(workload); };
  bench.run(workload);
  workload.poison(bench.stream());
  for (int sample = bench.by_level(11, 101); sample > 0; --sample) {
    result.add(declared.witness, bench.sample(*timer, launch, workload.stamp_count).duration());
    result.add_number(declared.bytes, static_cast<std::int64_t>(bytes));
  }
  result.add(declared.reading, timer->finish());
  workload.verify(bench.stream());
}

}  // namespace gputime::experiment
