#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

constexpr const char* blocking_cause =
    "launches wait for their kernels: a debugger, a sanitizer or a virtualization layer is in the "
    "way";

Check launch_shorter(const Kernel& kernel) {
  const KernelTiming timing{Method::host, kernel};
  return {
      .id = "async.launch_shorter",
      .claim = "A launch takes less time than the kernel's execution.",
      // A launch that waits is too long in every sample, so a few are enough.
      .least = {{timing.reading, 3}, {timing.witness, 3}},
      .figure = paired_ratio("launch / execution", timing.reading, timing.witness),
      .bound = at_most(1, Unit::ratio),
      .reason = "A launch that waits for its kernel cannot be shorter than it.",
      .cause = blocking_cause,
      .suspects = {"CUDA_LAUNCH_BLOCKING"},
      .faults = {"launch_blocking"_fault, "neighbour"_fault, "starved_cpu"_fault},
  };
}

Check launch_flat(const Kernel& kernel) {
  const KernelTiming timing{Method::host, kernel};
  const LaunchCosts back_to_back{Method::host};
  // A launch after a wait is slower by several microseconds, which is too much for a bound of 1% of
  // 1 ms. So only the longest kernels, which cannot be launched back to back, use such launches.
  const Series launches =
      kernel.length == Length::over_10ms ? timing.reading : back_to_back.of(kernel);
  const Series empty_launches = back_to_back.of(kernel_named("empty"));
  return {
      .id = "async.launch_flat",
      .claim = "A launch's cost does not grow with the kernel's duration.",
      .needs = {back_to_back, timing},
      .least = {launches, empty_launches, timing.witness},
      .figure = {"launch minus an empty kernel's, as a share of the execution", Unit::percent,
                 [=](const Evidence& evidence) {
                   const Estimate growth = estimate_median(evidence.samples(launches)) -
                                           estimate_median(evidence.samples(empty_launches));
                   return growth / estimate_median(evidence.samples(timing.witness)) * 100;
                 }},
      .bound = at_most(1, Unit::percent),
      .reason = "On kernels of 1 ms or more that is at least 10 µs, well above a launch's jitter.",
      .cause = blocking_cause,
      .suspects = {"CUDA_LAUNCH_BLOCKING"},
      .faults = {"launch_blocking"_fault},
  };
}

}  // namespace

void async(Declarations& suite) {
  suite.for_kernels(
      [](const Kernel& kernel) {
        return kernel.length == Length::brief
                   ? "a fast GPU runs it in no more time than a slow host takes to launch it"
                   : "";
      },
      launch_shorter);
  suite.for_kernels(
      [](const Kernel& kernel) {
        return kernel.length < Length::over_1ms ? "1% of it is within a launch's jitter" : "";
      },
      launch_flat);
}

}  // namespace gputime::claims
