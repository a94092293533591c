#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "judge/fleet/fleet_builder.hpp"

namespace gputime::comparing {

/// One cost in one run.
struct CostSamples {
  /// One estimate for each process. Empty unless the first rounds all measured the cost.
  std::vector<Estimate> processes;
  /// The same as multiples of the host work. Empty if the record lacks that.
  std::vector<Estimate> per_host_work;
  /// For a cost on the GPU: each process's SM clock, or zero where that is unknown.
  Samples ghz;
  /// Half a step of the clock that it is read from.
  double resolution = 0;
  /// Evenly spaced quantiles of the first round's samples, for a cost with a chart.
  std::vector<float> sketch;
};

/// What a comparison keeps of one record: about 35 kB, so that two fleets fit in memory.
struct ComparedRun {
  const JudgedRecord* judged = nullptr;
  /// One for each of `cost_readings()`.
  std::vector<CostSamples> readings;
  /// Whether NVML said that power or heat held the SM clock down.
  bool throttled = false;
  /// Whether the run failed, and NVML named a slowdown that healthy cards do not have.
  bool slowed_down = false;

  [[nodiscard]] const Record& record() const { return judged->record; }
  [[nodiscard]] bool is_disturbed() const { return !judged->disturbances.empty(); }
};

/// Whether one record is a copy of the other.
[[nodiscard]] bool is_same_run(const ComparedRun& first, const ComparedRun& second);

/// One side's runs of one GPU, oldest first.
using Runs = std::vector<const ComparedRun*>;

/// The runs on a quiet machine, or all if there are none.
[[nodiscard]] Runs quietest(const Runs& runs);

/// One side of a comparison, OLD or NEW. It can be moved but not copied.
struct RunSet {
  Fleet fleet;
  std::vector<ComparedRun> runs;
};

class RunSetBuilder {
 public:
  /// Safe to call from several threads. `index` orders the records. Throws InputError if a cost is
  /// impossible.
  void add(std::size_t index, std::string path, Judgement judgement);
  [[nodiscard]] RunSet finish(std::vector<BadInput> bad_inputs = {},
                              const Expectations& expect = {},
                              Extent extent = Extent::whole_fleet) &&;

 private:
  FleetBuilder fleet_;
  std::mutex mutex_;
  std::map<std::size_t, ComparedRun> runs_;
};

}  // namespace gputime::comparing
