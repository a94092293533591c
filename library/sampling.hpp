#pragma once

#include "kernels/workload.hpp"
#include "library/work_runner.hpp"
#include "record/own_kernel.hpp"

namespace gputime::own {

/// Takes a method's readings of the work, and then of the reference kernels in the same way.
class Sampler {
 public:
  Sampler(WorkRunner& runner, Nanoseconds clock_step) : runner_(&runner), clock_step_(clock_step) {}

  void sample(const MethodReadings& declared, Measurement& result);

 private:
  struct ReferenceKernels {
    ReferenceKernels(Bench& bench, unsigned samples);

    std::vector<std::unique_ptr<Workload>> narrow;
    std::unique_ptr<Workload> wide;
    WitnessBuffer witness;
  };

  void sample_work(const MethodReadings& declared, Measurement& result);
  void sample_references(const MethodReadings& declared, Measurement& result);

  WorkRunner* runner_;
  Nanoseconds clock_step_;
  /// Made on first use.
  std::optional<ReferenceKernels> references_;
};

}  // namespace gputime::own
