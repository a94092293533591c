

#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

constexpr const char* blocking_cause =
    "launches wait for their kernels: a debugger, a sanitizer or a virtualization layer is in the "
    "way";

Check launch_shorter(std::string_view kernel) {
  const Experiment timing = experiment::timing(Method::host, kernel);
  return {
      .id = "async.launch_shorter",
      .claim = "A launch takes less time than the kernel's execution.",
      .needs = {timing},
      .figure = {"launch / execution", Unit::ratio,
                 [=](const Evidence& evidence) {
                   return estimate_median(ratios(evidence.samples(timing, "reading_ns"),
                                                 evidence.samples(timing, "witness_ns")));
                 }},
      .bound = at_most(1, Unit::ratio),
      .reason = "A launch that waits for its kernel cannot be shorter than it.",
      .cause = blocking_cause,
      .suspects = {"CUDA_LAUNCH_BLOCKING"},
      .faults = {Fault::launch_blocking, Fault::neighbour, Fault::starved_cpu},
  };
}

Check launch_flat(std::string_view kernel) {
  const Experiment timing = experiment::timing(Method::host, kernel);
  const Experiment back_to_back = experiment::launch_costs(Method::host);
  // A launch after a wait is slower by several microseconds, which is too much of 1% of 1 ms.
  const bool affords_waiting = kernel_named(kernel).length == Length::over_10ms;
  const auto launches = [=](const Evidence& evidence) {
    return affords_waiting ? evidence.samples(timing, "reading_ns")
                           : evidence.samples(back_to_back, std::string{kernel} + "_ns");
  };
  return {
      .id = "async.launch_flat",
      .claim = "A launch's cost does not grow with the kernel's duration.",
      .needs = {back_to_back, timing},
      .figure = {"launch less an empty kernel's, as a share of the execution", Unit::percent,
                 [=](const Evidence& evidence) {
                   const Estimate growth =
                       estimate_median(launches(evidence)) -
                       estimate_median(evidence.samples(back_to_back, "empty_ns"));
                   return growth / estimate_median(evidence.samples(timing, "witness_ns")) * 100;
                 }},
      .bound = at_most(1, Unit::percent),
      .reason = "On kernels of 1 ms or more that is at least 10 µs, well above a launch's jitter.",
      .cause = blocking_cause,
      .suspects = {"CUDA_LAUNCH_BLOCKING"},
      .faults = {Fault::launch_blocking},
  };
}

}  // namespace

void async(std::vector<Check>& checks) {
  for_kernels(
      checks,
      [](const KernelInfo& kernel) {
        return kernel.length == Length::brief
                   ? "a fast GPU runs it in no more time than a slow host takes to launch it"
                   : "";
      },
      launch_shorter);
  for_kernels(
      checks,
      [](const KernelInfo& kernel) {
        return kernel.length < Length::over_1ms ? "1% of it is within a launch's jitter" : "";
      },
      launch_flat);
}

}  // namespace gputime::claims
