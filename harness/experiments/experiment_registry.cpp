#include "harness/experiments/experiment_registry.hpp"

#include "harness/cupti/activity.hpp"
#include "harness/experiments/procedures.hpp"

namespace gputime {
namespace {

/// Adds the declaration once for each row of the table of its argument.
template <typename Declaration>
void add_each(const auto& table, const auto& add) {
  for (const auto& row : table) {
    add(Declaration{row.value});
  }
}

}  // namespace

Procedures bench_procedures() {
  using namespace experiment;
  Procedures all;
  const auto add = [&](const auto& declared) {
    all.emplace(declared.experiment.id,
                Procedure{declared.experiment.stage, [=](Bench& bench, Measurement& result) {
                            run(declared, bench, result);
                          }});
  };
  for (const Kernel& kernel : canonical_kernels) {
    for (const MethodInfo& method : methods) {
      add(KernelTiming{method.value, kernel});
    }
    add(NestedTimers{kernel});
    add(ColdRuns{kernel});
    add(ColdRuns{kernel, Stage::eager});
  }
  add(ColdRuns{ptx_only_kernel, Stage::jit_empty});
  add(ColdRuns{ptx_only_kernel, Stage::jit_filled});
  add_each<ClockReadings>(enumerators<Clock>, add);
  for (const Clock clock : {Clock::gpu, Clock::events, Clock::cupti}) {
    add(ClockRate{clock});
  }
  add_each<TraceCompleteness>(enumerators<CountedWork>, add);
  add_each<GraphCompleteness>(enumerators<TracedGraph>, add);
  add_each<GraphEvents>(enumerators<TimedGraph>, add);
  add_each<CostTable>(enumerators<CostPhase>, add);
  add_each<SyncWait>(sync_calls, add);
  add_each<QueuedWork>(queue_calls, add);
  add_each<TracedDuration>(enumerators<TracedThing>, add);
  add_each<TraceFields>(enumerators<RecordType>, add);
  for (const MethodInfo& method : methods) {
    add(DependentLaunch{method.value, DependentPart::pair});
    add(DependentLaunch{method.value, DependentPart::second});
  }
  for (const Method tracing : {Method::cupti_concurrent, Method::cupti_serial}) {
    add(LaunchCosts{tracing});
    add(StreamOverlap{tracing});
  }
  add(LaunchCosts{Method::host});
  add(Causality{Clock::gpu});
  add(Causality{Clock::cupti});
  add(CopyBehindKernel{HostMemory::pageable});
  add(CopyBehindKernel{HostMemory::pinned});
  add(DelayedLaunch{Method::events});
  add(DelayedLaunch{Method::events_gated});
  add(BackToBackLaunches{});
  add(Bandwidth{});
  add(ClosureFill{});
  add(CuptiResidue{});
  add(L2Cache{});
  add(NvtxRanges{});
  add(OtherStream{});
  add(QueueDepth{});
  add(RunsAfterAttach{});
  add(UnsyncedStart{});
  return all;
}

Measurement attempt(const std::string& experiment,
                    const std::function<void(Measurement&)>& measure) {
  try {
    Measurement result;
    measure(result);
    result.experiment = experiment;
    return result;
  } catch (const Excused& absent) {
    return {.experiment = experiment, .status = Status::excused, .problem = absent.what()};
  } catch (const Unsupported& absent) {
    return {.experiment = experiment, .status = Status::unsupported, .problem = absent.what()};
  } catch (const cupti::LostRecords& lost) {
    return {.experiment = experiment,
            .status = Status::error,
            .problem = lost.what(),
            .stop = std::string{name(WorkerStop::lost_records)}};
  } catch (const std::exception& error) {
    return {.experiment = experiment, .status = Status::error, .problem = error.what()};
  }
}

}  // namespace gputime
