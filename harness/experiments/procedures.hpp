#pragma once

#include "core/experiments.hpp"
#include "harness/experiments/bench.hpp"

/// The code behind each declaration of core/experiments.hpp.
namespace gputime::experiment {

/// How often this thread has allocated, the driver included. It stays zero unless the program
/// counts, as the worker does.
inline thread_local std::int64_t host_allocations = 0;

void run(const KernelTiming& declared, Bench& bench, Measurement& result);
void run(const NestedTimers& declared, Bench& bench, Measurement& result);
void run(const ColdRuns& declared, Bench& bench, Measurement& result);
void run(const ClosureFill& declared, Bench& bench, Measurement& result);
void run(const L2Cache& declared, Bench& bench, Measurement& result);
void run(const Bandwidth& declared, Bench& bench, Measurement& result);
void run(const BackToBackLaunches& declared, Bench& bench, Measurement& result);
void run(const CostTable& declared, Bench& bench, Measurement& result);
void run(const LaunchCosts& declared, Bench& bench, Measurement& result);
void run(const CuptiResidue& declared, Bench& bench, Measurement& result);
void run(const RunsAfterAttach& declared, Bench& bench, Measurement& result);
void run(const ClockReadings& declared, Bench& bench, Measurement& result);
void run(const ClockRate& declared, Bench& bench, Measurement& result);
void run(const Causality& declared, Bench& bench, Measurement& result);
void run(const TraceCompleteness& declared, Bench& bench, Measurement& result);
void run(const GraphCompleteness& declared, Bench& bench, Measurement& result);
void run(const NvtxRanges& declared, Bench& bench, Measurement& result);
void run(const TracedDuration& declared, Bench& bench, Measurement& result);
void run(const TraceFields& declared, Bench& bench, Measurement& result);
void run(const QueuedWork& declared, Bench& bench, Measurement& result);
void run(const DependentLaunch& declared, Bench& bench, Measurement& result);
void run(const GraphEvents& declared, Bench& bench, Measurement& result);
void run(const StreamOverlap& declared, Bench& bench, Measurement& result);
void run(const UnsyncedStart& declared, Bench& bench, Measurement& result);
void run(const SyncWait& declared, Bench& bench, Measurement& result);
void run(const CopyBehindKernel& declared, Bench& bench, Measurement& result);
void run(const QueueDepth& declared, Bench& bench, Measurement& result);
void run(const OtherStream& declared, Bench& bench, Measurement& result);
void run(const DelayedLaunch& declared, Bench& bench, Measurement& result);

}  // namespace gputime::experiment
