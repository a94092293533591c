#include "core/version.hpp"
#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

/// The host's share of the first run in `slow`, divided by that in `fast`.
Statistic first_runs(std::string name, const ColdRuns& slow, const ColdRuns& fast) {
  const auto compute = [=](const Evidence& evidence) {
    return over_processes(evidence, slow, &ColdStart::cold_share) /
           over_processes(evidence, fast, &ColdStart::cold_share);
  };
  Statistic figure{std::move(name), Unit::ratio, compute};
  for (const Series& series : {slow.synced, slow.witness, fast.synced, fast.witness}) {
    figure.reads.emplace_back(series, least_cold_runs);
  }
  return figure;
}

}  // namespace

void startup(Declarations& suite) {
  const ContextCreation start{};
  suite.add({
      .id = "startup.context",
      .claim = "A process's first call pays for creating the context.",
      // Each of a round's processes makes these calls once.
      .least = {{start.first_call, 1}, {start.second_call, 1}},
      .figure = {"first allocation minus the second", Unit::nanoseconds,
                 [=](const Evidence& evidence) {
                   return estimate_median(differences(evidence.counts(start.first_call),
                                                      evidence.counts(start.second_call)));
                 }},
      .bound = at_least(2 * ms, Unit::nanoseconds),
      .reason = "A context takes tens or hundreds of milliseconds, and an allocation microseconds.",
      .cause = "something made the context earlier, such as an injected tool",
      .suspects = {"CUDA_INJECTION64_PATH"},
      .faults = {"early_context"_fault},
      .note =
          [=](const Evidence& evidence) {
            return "starting the driver takes " +
                   format_duration(median(evidence.counts(start.driver))) + " before that";
          },
  });

  const ColdRuns lazy{kernel_named("attention")};
  const ColdRuns eager{kernel_named("attention"), Stage::eager};
  suite.add({
      .id = "startup.lazy_loading",
      .claim =
          "A first launch pays for its module under lazy loading, and not under eager loading.",
      .level = Level::full,
      .figure = first_runs("host's share of the first run, lazy / eager", lazy, eager),
      .bound = at_least(2.5, Unit::ratio),
      .reason =
          "Loading a module costs ten launches or so. First runs that load nothing differ by up to "
          "a factor of two.",
      .cause = "the driver ignores CUDA_MODULE_LOADING",
      .faults = {"eager_loading"_fault},
  });

  const ColdRuns empty{ptx_only_kernel, Stage::jit_empty};
  const ColdRuns filled{ptx_only_kernel, Stage::jit_filled};
  suite.add({
      .id = "startup.jit_cache",
      .claim = "PTX is compiled once: a second process finds it in the cache.",
      .level = Level::full,
      .excuses = {{"the driver is older than the toolkit, and cannot compile its PTX",
                   [](const Record& record) {
                     return is_older(record.software.driver_cuda, record.software.runtime);
                   }}},
      .figure = first_runs("host's share of the first run, empty / filled cache", empty, filled),
      .bound = at_least(4, Unit::ratio),
      .reason = "Compiling takes tens of milliseconds, and reading the cache about one.",
      .cause = "the driver cannot write its cache: check that the temporary folder has room",
      .faults = {"jit_cache_off"_fault},
  });

  const L2Cache cache{};
  suite.add({
      .id = "startup.warm_l2",
      .claim = "A kernel whose data is in the L2 beats the same kernel after a flush.",
      .figure = paired_ratio("warm / flushed witness", cache.warm, cache.flushed),
      .bound = at_most(0.9, Unit::ratio),
      .reason = "The L2 is at least twice as fast as memory. Without a difference, the ratio is 1.",
      .cause = "flushing does not evict, or the L2 does not keep data between kernels",
      .exposure = Exposure::gpu_neighbour,
      .faults = {"no_flush"_fault},
  });

  const Bandwidth copy{};
  suite.add({
      .id = "startup.bandwidth",
      .claim =
          "On buffers of at least four times the L2, gated events imply no more than the memory's "
          "peak.",
      .least = {copy.bytes, copy.reading},
      .figure = {"bandwidth by gated events, as a share of the peak", Unit::percent,
                 [=](const Evidence& evidence) {
                   const auto peak = static_cast<double>(evidence.record().gpu.peak_bytes_per_s);
                   if (peak <= 0) {
                     throw NotApplicable("the GPU does not report its memory's clock and width");
                   }
                   return median_ratio(evidence, copy.bytes, copy.reading) * (100 * 1e9 / peak);
                 }},
      .bound = at_most(100, Unit::percent),
      .reason =
          "The peak is physical: memory clock × bus width. Real kernels reach 80 to 93% of it.",
      .cause = "the timer reads short, or the data never left a cache",
      .exposure = Exposure::gpu_neighbour,
      .faults = {"short_events"_fault},
  });
}

}  // namespace gputime::claims
