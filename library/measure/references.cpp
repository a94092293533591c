#include "library/measure/references.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/evidence.hpp"
#include "harness/cupti/tracer.hpp"
#include "kernels/factories.hpp"
#include "library/measure/judging/calibration.hpp"
#include "library/measure/judging/sm_clock.hpp"
#include "library/measure/own_kernel.hpp"

namespace gputime::own {
namespace {

/// Enough to keep every block busy writing, for a few microseconds.
constexpr std::size_t wide_bytes = std::size_t{16} << 20U;

struct ReferenceRun {
  const Series* series;
  /// Null for a sample with nothing in it.
  const Workload* kernel;

  [[nodiscard]] unsigned stamps() const { return kernel == nullptr ? 0 : kernel->stamp_count; }
};

/// Adds each run's error to its series. The references store a result, as any useful kernel does: a
/// store adds 80 ns to gated events.
Measurement time_references(GuestBench& guest, SamplingMethod sampling,
                            const std::vector<ReferenceRun>& runs) {
  Bench& bench = guest.bench();
  unsigned stamps = 0;
  for (const ReferenceRun& run : runs) {
    stamps += run.stamps();
  }
  // Each launch has stamps of its own, since fetching them takes longer than a sample.
  WitnessBuffer witness(stamps, bench.stream());
  const auto timer = bench.timer(sampling.method, std::nullopt);
  // Loading or instrumenting a kernel behind a gate would wait for the gate.
  for (const Series* loaded = nullptr; const auto& [series, kernel] : runs) {
    if (std::exchange(loaded, series) != series && kernel != nullptr) {
      kernel->launch(bench.stream(), nullptr);
    }
  }
  Measurement result;
  if (clock_of(sampling.method) == Clock::cupti) {
    result[MethodReadings{sampling.method}.clock_step] = gpu_clock_step(bench).count();
  }
  CUDA_CHECK(cudaDeviceSynchronize());

  for (device::Stamp* own = witness.stamps(); const ReferenceRun& run : runs) {
    guest.queue_cache_state();
    guest.take_sample(sampling, *timer, [&] {
      if (run.kernel != nullptr) {
        run.kernel->launch(bench.stream(), own);
      }
    });
    own += run.stamps();
  }
  const std::vector<Nanoseconds> readings = timer->finish();
  const std::vector<Span> spans = witness.take_each(stamps);
  auto next = spans.begin();
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const unsigned blocks = runs[index].stamps();
    const Nanoseconds own =
        blocks == 0 ? Nanoseconds{} : enclosing({next, next + blocks}).duration();
    result.add(*runs[index].series, readings.at(index) - own);
    next += blocks;
  }
  return result;
}

/// The mean time from one witness's end to the next one's start, in a full queue. Zero if launches
/// block.
Nanoseconds queued_gap(GuestBench& guest) {
  Bench& bench = guest.bench();
  const std::vector<Workload>& spins = guest.state().spins;
  spins.front().launch(bench.stream(), nullptr);
  try {
    const Gate::Hold hold(bench.gate(), bench.stream());
    for (device::Stamp* stamp = bench.witness().stamps(); const Workload& spin : spins) {
      spin.launch(bench.stream(), stamp++);
    }
  } catch (const Unsupported&) {
    return {};
  }
  const std::vector<Span> spans = bench.witness().take_each(static_cast<unsigned>(spins.size()));
  Samples gaps;
  for (auto span = spans.begin() + 1; span != spans.end(); ++span) {
    gaps.push_back(static_cast<double>((span->start - std::prev(span)->end).count()));
  }
  return Nanoseconds{std::llround(Trimmed{gaps}.mean)};
}

Measurement calibrate_anew(GuestBench& guest, SamplingMethod sampling) {
  const MethodReadings declared{sampling.method};
  const Sizing& sizing = guest.bench().sizing();
  const auto wide = make_scale_of(std::min(wide_bytes, sizing.budget_bytes), sizing);
  std::vector<ReferenceRun> runs;
  for (const auto& spin : guest.state().spins) {
    runs.push_back({&declared.narrow, &spin});
  }
  runs.insert(runs.end(), runs.size(), {&declared.wide, &wide});
  if (sampling.method == Method::events_gated) {
    runs.insert(runs.end(), fewest_samples, {&declared.idle, nullptr});
  }
  Measurement result = time_references(guest, sampling, runs);
  result[declared.reference_khz] = std::llround(guest.sm_khz());
  if (sampling.method == Method::cupti_concurrent) {
    result[declared.queued_gap] = queued_gap(guest).count();
  }
  return result;
}

/// The fresh samples show what the clock does not, such as a profiler that has attached since.
bool still_holds(const Measurement& earlier, GuestBench& guest, SamplingMethod sampling) {
  const MethodReadings declared{sampling.method};
  if (clocks_differ(count_of(earlier, declared.reference_khz), guest.sm_khz())) {
    return false;
  }
  std::vector<ReferenceRun> runs(fewest_samples, {&declared.narrow, nullptr});
  for (std::size_t index = 0; index < runs.size(); ++index) {
    runs[index].kernel = &guest.state().spins.at(index);
  }
  return offset_holds(samples_of(earlier, declared.narrow),
                      samples_of(time_references(guest, sampling, runs), declared.narrow),
                      static_cast<double>(guest.state().clock_step.count()));
}

}  // namespace

Measurement calibration_for(GuestBench& guest, SamplingMethod sampling) {
  if (sampling.method == Method::host) {
    return {};
  }
  // The other methods' offsets include the host's time, which drifts by itself.
  if (sampling.method != Method::events_gated && clock_of(sampling.method) != Clock::cupti) {
    return calibrate_anew(guest, sampling);
  }
  cudaStream_t stream = guest.bench().stream();
  const std::tuple key{sampling.method, guest.options().cache, cupti::is_attached()};
  auto& kept = guest.state().calibrations;
  if (const auto earlier = kept.find(key);
      earlier == kept.end() || earlier->second.stream != stream ||
      !still_holds(earlier->second.references, guest, sampling)) {
    kept.insert_or_assign(key, ContextState::Calibration{stream, calibrate_anew(guest, sampling)});
  }
  return kept.at(key).references;
}

}  // namespace gputime::own
