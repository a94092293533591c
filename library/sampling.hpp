#pragma once

#include "kernels/workload.hpp"
#include "library/work_runner.hpp"

namespace gputime::own {

/// Takes a method's readings of the work, and then of the reference kernels in the same way.
class Sampler {
 public:
  Sampler(Rig& rig, Nanoseconds clock_step) : rig_(&rig), clock_step_(clock_step) {}

  void sample(Method method, Measurement& result);

 private:
  struct References {
    References(Bench& bench, unsigned samples);

    std::vector<std::unique_ptr<Workload>> narrow;
    std::unique_ptr<Workload> wide;
    Witness witness;
  };

  void sample_work(Method method, Measurement& result);
  void sample_references(Method method, Measurement& result);

  Rig* rig_;
  Nanoseconds clock_step_;
  /// Made on first use.
  std::optional<References> references_;
};

}  // namespace gputime::own
