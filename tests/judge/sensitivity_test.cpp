// Which changes a comparison finds in real recordings, and what it puts them down to.

#include <gmock/gmock.h>

#include "core/clock_reasons.hpp"
#include "core/errors.hpp"
#include "judge/compare/run_comparison.hpp"
#include "judge/run/judge.hpp"
#include "tests/judge/synthetic_runs.hpp"

namespace gputime::comparing {
namespace {

using namespace altered;
using Records = std::vector<Record>;

Comparison between(Records before, Records after, const Policy& policy = {}) {
  const auto set_of = [&](Records& records) {
    RunSetBuilder builder;
    for (std::size_t index = 0; index < records.size(); ++index) {
      builder.add(index, "", judge(std::move(records[index]), policy));
    }
    return std::move(builder).finish();
  };
  return compare(set_of(before), set_of(after), Match::by_uuid, policy);
}

GpuCost change_of(const Comparison& comparison, const std::string& id) {
  const auto& changes = comparison.gpus.at(0).cost_changes;
  return changes.at(
      std::ranges::find(changes, id, [](const GpuCost& each) { return each.cost->id; }) -
      changes.begin());
}

Hosts hosts_that_need(Action action, const Comparison& comparison) {
  return node_names(comparison.host_groups(),
                    [&](const HostGroup& group) { return group.action == action; });
}

Records five_from(int first, const std::function<Record(Record)>& edit = std::identity{}) {
  Records runs;
  for (int number = first; number < first + 5; ++number) {
    runs.push_back(edit(quiet_run(number)));
  }
  return runs;
}

Policy policy_with(const std::string& rules) {
  using namespace std::chrono_literals;
  return parse_policy("format_version: 1\n" + rules, "synthetic.yaml", 2027y / 1 / 1);
}

const std::array long_kernels{"scale", "attention", "lattice_serial", "lattice_parallel"};

TEST(Sensitivity, OneRunASideShowsThreePercentInALongKernelAndTenInAShortOne) {
  const auto expect_found = [](const std::string& kernel, double factor) {
    const Comparison comparison =
        between({quiet_run(3)}, {with_kernel(quiet_run(4), kernel, factor)});
    EXPECT_EQ(comparison.exit_code(), ExitCode::violation) << kernel;
    EXPECT_EQ(change_of(comparison, "kernel." + kernel).verdict(), Change::slower) << kernel;
    EXPECT_EQ(comparison.largest_change().value_or(NotableChange{&costs().front()}).cost->id,
              "kernel." + kernel);
  };
  for (const char* kernel : long_kernels) {
    expect_found(kernel, 1.03);
    // The processes of some runs differ too much to be sure, but the rise never passes.
    for (int run = 1; run < 10; ++run) {
      EXPECT_NE(
          between({quiet_run(run)}, {with_kernel(quiet_run(run + 1), kernel, 1.03)}).exit_code(),
          ExitCode::pass)
          << kernel << run;
    }
  }
  expect_found("fill_direct", 1.1);
  expect_found("fill_closure", 1.1);
}

TEST(Sensitivity, TwoShortKernelsTenPercentSlowerNeverPass) {
  int slower = 0;
  for (int number = 1; number <= 10; ++number) {
    const auto result = [&](double factor) {
      const Record after = with_kernel(quiet_run(number % 10 + 1), "norm", factor);
      return change_of(between({quiet_run(number)}, {after}), "kernel.norm").verdict();
    };
    EXPECT_EQ(result(1), Change::same) << number;
    // It is `unclear` if a run's two processes are themselves far apart.
    EXPECT_THAT(result(1.1), testing::AnyOf(Change::slower, Change::unclear)) << number;
    slower += result(1.1) == Change::slower ? 1 : 0;
  }
  EXPECT_GT(slower, 5);
}

TEST(Sensitivity, GapsThatTheHostWidensAreNotTheKernels) {
  for (const double factor : {1.05, 1.1, 3.0}) {
    Record slow_host = quiet_run(2);
    for (const std::string method : {"host", "host_synced", "events"}) {
      slow_host = scaled(std::move(slow_host), method + "/norm", "witness_ns", factor);
    }
    EXPECT_EQ(change_of(between({quiet_run(1)}, {slow_host}), "kernel.norm").verdict(),
              Change::same)
        << factor;
  }
}

TEST(Sensitivity, AKernelThatIsSlowerOnlyBehindTheGateIsSlower) {
  for (const std::string kernel : {"norm", "burst"}) {
    const Record after = scaled(quiet_run(2), "events_gated/" + kernel, "witness_ns", 2);
    EXPECT_EQ(change_of(between({quiet_run(1)}, {after}), "kernel." + kernel).verdict(),
              Change::slower)
        << kernel;
  }
}

TEST(Sensitivity, AFewFastExecutionsDoNotHideTheSlowOnes) {
  for (const std::string kernel : {"norm", "burst", "scale"}) {
    Record after = quiet_run(2);
    for (Measurement& measurement : after.measurements) {
      if (measurement.experiment.ends_with('/' + kernel) &&
          measurement.series.contains("witness_ns")) {
        for (const char* key : {"witness_ns", "witness_cycles"}) {
          for (int index = 0; std::int64_t& sample : measurement.series[key]) {
            sample *= index++ % 4 == 0 ? 1 : 2;
          }
        }
      }
    }
    EXPECT_EQ(change_of(between({quiet_run(1)}, {after}), "kernel." + kernel).verdict(),
              Change::slower)
        << kernel;
  }
}

TEST(Sensitivity, FiveRunsASideShowTwoPercentAndLaunchesAQuarterSlower) {
  const Comparison comparison = between(five_from(1), five_from(6, [](Record run) {
                                          for (const char* kernel : long_kernels) {
                                            run = with_kernel(std::move(run), kernel, 1.02);
                                          }
                                          return with_launches(std::move(run), 1.25);
                                        }));
  for (const std::string kernel : long_kernels) {
    EXPECT_EQ(change_of(comparison, "kernel." + kernel).verdict(), Change::slower) << kernel;
  }
  EXPECT_EQ(change_of(comparison, "launch.p10").verdict(), Change::slower);
}

TEST(Sensitivity, MoreHealthyRunsPassAndWouldSeeLess) {
  const Comparison five = between(five_from(1), five_from(6));
  const Comparison one = between({quiet_run(1)}, {quiet_run(6)});
  EXPECT_EQ(five.exit_code(), ExitCode::pass);
  for (const char* id : {"launch.p10", "kernel.norm"}) {
    EXPECT_LT(change_of(five, id).detectable(), change_of(one, id).detectable()) << id;
  }
}

TEST(Sensitivity, LikeGpusTogetherShowWhatNoneShowsAlone) {
  const auto fleet = [](int first_run, double factor) {
    Records runs;
    for (int gpu = 0; gpu < 30; ++gpu) {
      const double bias = 0.8 + 0.013 * gpu;
      runs.push_back(placed(with_launches(quiet_run(first_run + gpu % 5), bias * factor),
                            fmt::format("node{}", gpu)));
    }
    return runs;
  };
  EXPECT_EQ(between(fleet(1, 1), fleet(6, 1)).exit_code(), ExitCode::pass);
  const Comparison slower = between(fleet(1, 1), fleet(6, 1.1));
  EXPECT_EQ(slower.exit_code(), ExitCode::violation);
  EXPECT_EQ(change_of(slower, "launch.p10").verdict(), Change::same);
  EXPECT_EQ(slower.pools.at(0).changes.at(0).difference.verdict, Change::slower);
  EXPECT_EQ(hosts_that_need(Action::stop_rollout, slower).size(), 30U);
  EXPECT_THAT(hosts_that_need(Action::drain, slower), testing::IsEmpty());
}

TEST(Sensitivity, APooledRiseDoesNotCountForGpusThatDidNotChange) {
  Records before;
  Records after;
  for (int gpu = 0; gpu < 10; ++gpu) {
    const std::string host = fmt::format("node{}", gpu);
    before.push_back(placed(quiet_run(1), host));
    after.push_back(placed(with_kernel(quiet_run(1), "scale", gpu == 9 ? 1 : 1.04), host));
  }
  const Hosts held = hosts_that_need(Action::stop_rollout, between(before, after));
  EXPECT_EQ(held.size(), 9U);
  EXPECT_FALSE(held.contains("node9"));
}

/// Sixteen hosts, whose NEW runs are edited.
Comparison of_fleet(const std::function<Record(Record, int gpu)>& edit) {
  Records before;
  Records after;
  for (int gpu = 0; gpu < 16; ++gpu) {
    before.push_back(placed(quiet_run(gpu % 10 + 1), fmt::format("node{}", gpu)));
    after.push_back(placed(edit(quiet_run((gpu + 3) % 10 + 1), gpu), fmt::format("node{}", gpu)));
  }
  return between(before, after);
}

TEST(SharedRise, IsTheDriversEvenWhereSomeGpusShowItAlone) {
  const Comparison burst =
      of_fleet([](Record run, int) { return with_kernel(std::move(run), "burst", 1.2); });
  EXPECT_EQ(hosts_that_need(Action::stop_rollout, burst).size(), 16U);
  const Comparison graphs = of_fleet([](Record run, int) {
    return scaled(std::move(run), "graph_events/replay", "launch_ns", 2);
  });
  EXPECT_EQ(hosts_that_need(Action::stop_rollout, graphs).size(), 16U);
}

/// The table's rows whose ids pass the test take longer.
Record with_rows(Record record, double factor, const auto& is_chosen) {
  for (const CostRow& row : cost_table) {
    if (is_chosen(row)) {
      const Series series = experiment::series_of(row);
      record = scaled(std::move(record), "costs/" + std::string{name(row.phase)},
                      series.key.c_str(), factor);
    }
  }
  return record;
}

std::set<std::string> slower_costs(const Comparison& comparison) {
  std::set<std::string> ids;
  for (const GpuCost& each : comparison.gpus.at(0).cost_changes) {
    if (each.status() == ExitCode::violation) {
      ids.insert(each.cost->id);
    }
  }
  return ids;
}

TEST(CostTable, OneSlowerRowIsNamedAlone) {
  for (const std::string id : {"query.capture", "event.record", "copy.pinned.to_host",
                               "rate.pinned.to_device", "module.run"}) {
    const auto is_it = [&](const CostRow& row) { return row.id == id; };
    const bool is_rate = id.starts_with("rate.");
    EXPECT_THAT(slower_costs(between({quiet_run(2)},
                                     {with_rows(quiet_run(3), is_rate ? 1 / 0.85 : 1.3, is_it)})),
                testing::ElementsAre(id));
    const auto slightly = [&](Record run) { return with_rows(std::move(run), 1.15, is_it); };
    EXPECT_THAT(slower_costs(between(five_from(1), five_from(6, slightly))),
                testing::ElementsAre(id));
  }
}

TEST(CostTable, ARiseOfAllCallsOfAKindDoesNotPassForTheHostsDrift) {
  for (const CostKind kind : {CostKind::call, CostKind::system}) {
    const auto slower = [&](Record run) {
      return with_rows(std::move(run), 1.3, [&](const CostRow& row) { return row.kind == kind; });
    };
    EXPECT_EQ(between(five_from(1), five_from(6, slower)).exit_code(), ExitCode::violation)
        << name(kind);
  }
}

TEST(CostTable, ACallIsNotSlowerBecauseItsPeersBecameFaster) {
  const Record faster = with_rows(quiet_run(3), 0.7, [](const CostRow& row) {
    return row.kind == CostKind::call && row.id != "query.capture";
  });
  EXPECT_EQ(between({quiet_run(2)}, {faster}).exit_code(), ExitCode::pass);
}

TEST(CostTable, AFleetShowsASmallRiseThatAllCallsShare) {
  const Comparison comparison = of_fleet([](Record run, int) {
    return with_rows(std::move(run), 1.11,
                     [](const CostRow& row) { return row.kind == CostKind::call; });
  });
  EXPECT_EQ(hosts_that_need(Action::stop_rollout, comparison).size(), 16U);
}

TEST(CostTable, AFleetWhoseHostsAllBecameFasterHasNoSlowerCall) {
  const Comparison comparison = of_fleet([](Record run, int) {
    run = with_rows(std::move(run), 0.7,
                    [](const CostRow& row) { return row.kind == CostKind::call; });
    for (const auto& phase : enumerators<CostPhase>) {
      run = scaled(std::move(run), "costs/" + std::string{phase.name}, "host_work_ns", 0.7);
    }
    return run;
  });
  EXPECT_EQ(comparison.exit_code(), ExitCode::pass);
}

TEST(SharedRise, DoesNotCoverForAHostThatIsSlowerStill) {
  const Comparison comparison = of_fleet([](Record run, int gpu) {
    return with_kernel(std::move(run), "attention", gpu == 5 ? 1.2 : 1.04);
  });
  EXPECT_EQ(hosts_that_need(Action::drain, comparison), Hosts{"node5"});
  EXPECT_EQ(hosts_that_need(Action::stop_rollout, comparison).size(), 15U);
}

TEST(SharedRise, NeedNotBeOfOneSize) {
  const Comparison comparison = of_fleet([](Record run, int gpu) {
    return with_kernel(std::move(run), "attention", 1.05 + 0.007 * gpu);
  });
  EXPECT_EQ(hosts_that_need(Action::stop_rollout, comparison).size(), 16U);
  const Comparison slight =
      of_fleet([](Record run, int) { return with_kernel(std::move(run), "attention", 1.012); });
  EXPECT_THAT(hosts_that_need(Action::drain, slight), testing::IsEmpty());
}

TEST(SharedRise, IsNotALowerClockInOneRunOfOneHost) {
  Records before;
  Records after;
  for (int gpu = 0; gpu < 8; ++gpu) {
    before.push_back(placed(quiet_run(gpu + 1), "node1", gpu, 8));
    after.push_back(placed(
        with_lower_clock(with_lower_clock(quiet_run(gpu + 2), "norm", 1.055), "attention", 1.055),
        "node1", gpu, 8));
  }
  EXPECT_EQ(between(before, after).exit_code(), ExitCode::inconclusive);
}

TEST(Attribution, OneSlowProcessInOldHidesNothing) {
  Record before = quiet_run(1);
  const Record slow = with_kernel(before, "attention", 1.1);
  for (std::size_t index = 0; index < slow.measurements.size(); ++index) {
    if (slow.measurements[index].round == 1) {
      before.measurements[index] = slow.measurements[index];
    }
  }
  EXPECT_EQ(between({before}, {with_kernel(quiet_run(2), "attention", 1.08)}).exit_code(),
            ExitCode::inconclusive);
}

TEST(Attribution, AnOverheatedOldIsNoBaseline) {
  Record hot = with_kernel(quiet_run(1), "scale", 1.2);
  for (Measurement& each : hot.measurements) {
    if (each.series.contains("clock_reasons")) {
      std::ranges::fill(each.series.at("clock_reasons"), clock_reason::hardware_thermal);
    }
  }
  const Record slower = with_kernel(quiet_run(2), "scale", 1.15);
  EXPECT_EQ(hosts_that_need(Action::record_old_again, between({hot}, {slower})).size(), 1U);
  EXPECT_EQ(between({hot, quiet_run(3)}, {slower}).exit_code(), ExitCode::violation);
}

TEST(Attribution, ARunAtALowerClockIsToBeRemovedOnceALaterOneHasRecovered) {
  const Comparison comparison =
      between({quiet_run(1)}, {with_lower_clock(quiet_run(2), "attention", 1.15), quiet_run(3)});
  EXPECT_EQ(comparison.exit_code(), ExitCode::inconclusive);
  EXPECT_EQ(hosts_that_need(Action::remove_record, comparison).size(), 1U);
}

TEST(Attribution, HostWorkNeitherHidesARiseNorMakesOneOfAFall) {
  const auto with_host_work = [](double launches, double work) {
    return scaled(with_launches(quiet_run(1), launches), "launches", "host_work_ns", work);
  };
  EXPECT_EQ(between({quiet_run(1)}, {with_host_work(2, 1000)}).exit_code(), ExitCode::violation);
  Record elsewhere = with_host_work(0.9, 0.7);
  elsewhere.host.name = "node2";
  EXPECT_EQ(between({quiet_run(1)}, {elsewhere}).exit_code(), ExitCode::inconclusive);
}

TEST(SharedRise, IsNotWhatHalfOfTheHostsHave) {
  const Comparison comparison = of_fleet([](Record run, int gpu) {
    return with_kernel(std::move(run), "attention", gpu < 8 ? 1.1 : 1);
  });
  EXPECT_EQ(hosts_that_need(Action::drain, comparison).size(), 8U);
  EXPECT_EQ(hosts_that_need(Action::none, comparison).size(), 8U);
}

TEST(Attribution, ALowerClockCountsOnlyIfSeveralRunsHaveIt) {
  const auto lower = [](Record run) { return with_lower_clock(std::move(run), "attention", 1.03); };
  EXPECT_EQ(between({quiet_run(1)}, {lower(quiet_run(2))}).exit_code(), ExitCode::inconclusive);
  EXPECT_EQ(between(five_from(1), five_from(6, lower)).exit_code(), ExitCode::violation);
}

TEST(Attribution, AThrottledOldDoesNotHideSlowerCode) {
  for (const auto& [kernel, result] :
       {std::pair{"attention", Change::slower}, {"scale", Change::unclear}}) {
    const Record throttled = with_lower_clock(quiet_run(1), kernel, 1.3);
    const GpuCost change = change_of(between({throttled}, {with_kernel(quiet_run(2), kernel, 1.2)}),
                                     std::string{"kernel."} + kernel);
    EXPECT_EQ(change.verdict(), result) << kernel;
    EXPECT_EQ(change.attribution, Attribution::higher_clock) << kernel;
  }
  EXPECT_EQ(between({with_lower_clock(quiet_run(1), "attention", 1.3)}, {quiet_run(2)}).exit_code(),
            ExitCode::pass);
}

TEST(Attribution, NothingIsScaledOrBlamedAcrossCpus) {
  const auto on_other_cpu = [](double launches) {
    Record run = scaled(with_launches(quiet_run(1), launches), "launches", "host_work_ns", 0.7);
    run.host.cpu = "a synthetic CPU";
    return change_of(between({quiet_run(1)}, {run}), "launch.p10");
  };
  EXPECT_EQ(on_other_cpu(0.9).verdict(), Change::same);
  EXPECT_NEAR(on_other_cpu(0.9).rise(), -0.1, 0.001);
  EXPECT_EQ(on_other_cpu(3).verdict(), Change::unclear);
}

TEST(Attribution, TheTimesShownAreTheMeasuredOnes) {
  const Record slow_host =
      scaled(with_launches(quiet_run(1), 1.3), "launches", "host_work_ns", 1.3);
  const GpuCost change = change_of(between({quiet_run(1)}, {slow_host}), "launch.p10");
  EXPECT_NEAR(change.after.value / change.before.value, 1.3, 0.001);
  EXPECT_NEAR(change.rise(), 0, 0.001);
}

TEST(ImpossibleCosts, AreBadInput) {
  for (const double factor : {0, -1}) {
    EXPECT_THROW(between({with_launches(quiet_run(1), factor)}, {quiet_run(2)}), InputError);
  }
}

TEST(Attribution, ASlowerHostIsNoSlowerLaunch) {
  const Comparison comparison = between(five_from(1), five_from(6, [](Record run) {
                                          return scaled(with_launches(std::move(run), 1.33),
                                                        "launches", "host_work_ns", 1.33);
                                        }));
  EXPECT_EQ(comparison.exit_code(), ExitCode::pass);
  EXPECT_NEAR(change_of(comparison, "launch.p10").host_change.value_or(0), 0.33, 0.07);
}

TEST(Attribution, RecordsWithoutHostWorkKeepWideThresholds) {
  const Records older = five_from(1, [](Record run) {
    std::ranges::for_each(run.measurements,
                          [](Measurement& each) { each.series.erase("host_work_ns"); });
    return run;
  });
  const auto launches = [](double factor) {
    return five_from(6, [=](Record run) { return with_launches(std::move(run), factor); });
  };
  EXPECT_EQ(between(older, launches(1.33)).exit_code(), ExitCode::pass);
  EXPECT_EQ(between(older, launches(2.2)).exit_code(), ExitCode::violation);
}

TEST(Attribution, TellsALowerClockFromMoreCycles) {
  const auto of = [](Record after) {
    return change_of(between({quiet_run(1)}, {std::move(after)}), "kernel.attention");
  };
  EXPECT_EQ(of(with_kernel(quiet_run(2), "attention", 1.1)).attribution, Attribution::more_cycles);
  const GpuCost clock = of(with_lower_clock(quiet_run(2), "attention", 1.1));
  EXPECT_EQ(clock.attribution, Attribution::lower_clock);
  EXPECT_NEAR(clock.clock_change.value_or(0), 1 / 1.1 - 1, 0.005);
}

TEST(CostPolicy, SetsThresholdsAndWaivesOnlyWhatItNames) {
  const auto code = [](const std::string& rules) {
    return between({quiet_run(1)}, {with_kernel(quiet_run(2), "scale", 1.05)}, policy_with(rules))
        .exit_code();
  };
  EXPECT_EQ(code("tolerances: {check: cost.kernel, at_most: 6%}"), ExitCode::pass);
  EXPECT_EQ(code("tolerances: {check: kernel.scale, at_most: 4%}"), ExitCode::violation);
  EXPECT_EQ(code("tolerances: {check: kernel.scale, at_most: 20us}"), ExitCode::pass);
  EXPECT_EQ(code("optional: [cost.kernel.scale]"), ExitCode::pass);
  EXPECT_EQ(code("waivers: {check: kernel.scale, reason: r, expires: 2027-01-01}"), ExitCode::pass);
  EXPECT_EQ(code("waivers: {check: kernel.scale, reason: r, expires: 2026-12-31}"),
            ExitCode::violation);
  EXPECT_EQ(code("waivers: {check: kernel.scale, gpu: T4, reason: r, expires: 2027-01-01}"),
            ExitCode::violation);
  EXPECT_EQ(code("waivers: {check: '*', reason: r, expires: 2027-01-01}"), ExitCode::violation);
  EXPECT_THROW(policy_with("tolerances: {check: cost.kernel, at_most: 5}"), InputError);
  EXPECT_THROW(policy_with("tolerances: {check: cost.kernel, at_least: 5%}"), InputError);
}

TEST(CostPolicy, APooledRiseThatIsWaivedPasses) {
  Records before;
  Records after;
  for (const char* host : {"node1", "node2"}) {
    before.push_back(placed(quiet_run(1), host));
    after.push_back(placed(with_kernel(quiet_run(2), "scale", 1.05), host));
  }
  const Comparison comparison = between(
      before, after, policy_with("waivers: {check: cost.kernel, reason: r, expires: 2027-01-01}"));
  EXPECT_EQ(comparison.exit_code(), ExitCode::pass);
  ASSERT_EQ(comparison.cost_notices.size(), 1U);
  EXPECT_EQ(comparison.cost_notices.front().kind, FindingKind::policy_override);
}

}  // namespace
}  // namespace gputime::comparing
