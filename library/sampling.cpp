#include "library/sampling.hpp"

#include <algorithm>

#include "harness/methods/clock_reads.hpp"
#include "judge/kernels/calibration.hpp"
#include "kernels/factories.hpp"
#include "library/work_timer.hpp"
#include "record/evidence.hpp"

namespace gputime::own {
namespace {

using namespace std::chrono_literals;

/// Enough to keep every block busy writing, for a few microseconds.
constexpr std::size_t wide_bytes = std::size_t{16} << 20U;

/// Without an inspection the gap between the references outweighs their noise, so a few will do.
unsigned reference_samples(const Options& options) { return options.inspect ? 63 : 21; }

/// Behind a gate it does not matter how slowly the host launches.
void take_sample(Method method, Bench& bench, Timer& timer, const Launch& launch) {
  if (method != Method::events_gated) {
    bench.prime();
  }
  timer.time(launch);
}

}  // namespace

void Sampler::sample(Method method, Measurement& result) {
  sample_work(method, result);
  if (method != Method::host) {
    sample_references(method, result);
  }
}

// CUPTI tells its readings only at the end, so samples come in batches. Each doubles their number,
// which also keeps the looks at the interval few: with many, one would be tight by luck.
void Sampler::sample_work(Method method, Measurement& result) {
  const Options& options = rig_->options();
  const Launch launch = [this] { rig_->launch(); };
  const Nanoseconds start = host_now();
  int taken = 0;
  const auto has_time = [&] {
    return taken < fewest_samples || host_now() - start < options.time_limit;
  };

  bool converged = false;
  std::int64_t parts = 0;
  while (!converged && taken < options.max_samples && has_time()) {
    const int goal = std::clamp(2 * taken, options.min_samples, options.max_samples);
    const auto timer = make_work_timer(method, rig_->bench(), parts);
    const auto take_one = [&] {
      rig_->prepare();
      take_sample(method, rig_->bench(), *timer, launch);
    };
    take_one();
    do {
      take_one();
    } while (++taken < goal && has_time());

    const std::vector<Nanoseconds> readings = timer->finish();
    result.counts.emplace("first_ns", readings.front().count());
    result.add("reading_ns", std::vector(readings.begin() + 1, readings.end()));
    converged = tight(samples_of(result, "reading_ns"), options.precision,
                      static_cast<double>(clock_step_.count()));
  }
  result.counts["converged"] = converged ? 1 : 0;
  if (clock_of(method) == Clock::cupti) {
    result.counts["parts"] = parts;
  }
}

// They store a result, as any useful kernel does. That makes gated events read 80 ns longer.
Sampler::References::References(Bench& bench, unsigned samples)
    : wide(make_scale_of(std::min(wide_bytes, bench.sizing().budget_bytes), bench.sizing())),
      witness(std::size_t{samples} * (1 + wide->stamp_count()), bench.stream()) {
  // From 3 to 5 µs, so that a coarse clock's rounding evens out.
  for (unsigned sample = 0; sample < samples; ++sample) {
    narrow.push_back(make_spin(3us + Nanoseconds{2us} * sample / samples));
  }
}

// After the work's samples and not between them, where they would disturb its caches.
void Sampler::sample_references(Method method, Measurement& result) {
  Bench& bench = rig_->bench();
  const unsigned samples = reference_samples(rig_->options());
  auto& [narrow, wide, witness] = references_ ? *references_ : references_.emplace(bench, samples);
  std::int64_t parts = 0;
  const auto timer = make_work_timer(method, bench, parts);
  // Loading or instrumenting a kernel behind a gate would wait for the gate.
  narrow.front()->launch(bench.stream(), nullptr);
  wide->launch(bench.stream(), nullptr);
  CUDA_CHECK(cudaDeviceSynchronize());

  // Each launch has stamps of its own, since fetching them takes longer than a sample.
  std::vector<std::pair<const char*, unsigned>> taken;
  unsigned stamps = 0;
  const auto take_one = [&](const char* series, Workload& reference) {
    rig_->settle();
    device::Stamp* const own = references_->witness.stamps() + stamps;
    take_sample(method, bench, *timer, [&] { reference.launch(bench.stream(), own); });
    taken.emplace_back(series, reference.stamp_count());
    stamps += reference.stamp_count();
  };
  for (const auto& spin : narrow) {
    take_one("narrow_ns", *spin);
  }
  for (unsigned sample = 0; sample < samples; ++sample) {
    take_one("wide_ns", *wide);
  }
  for (int sample = 0; method == Method::events_gated && sample < fewest_samples; ++sample) {
    timer->time([] {});
    taken.emplace_back("idle_ns", 0);
  }

  const std::vector<Nanoseconds> readings = timer->finish();
  const std::vector<Span> spans = witness.take_each(stamps);
  auto next = spans.begin();
  for (std::size_t index = 0; index < readings.size(); ++index) {
    const auto [series, blocks] = taken.at(index);
    result.add(series,
               readings[index] - (blocks == 0 ? 0ns : enclosing({next, next + blocks}).duration()));
    next += blocks;
  }
}

}  // namespace gputime::own
