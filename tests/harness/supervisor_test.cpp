#include "harness/supervisor/supervisor.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <set>

#include "core/evidence.hpp"
#include "core/kernel.hpp"
#include "harness/experiments/experiment_registry.hpp"
#include "harness/machine/host.hpp"
#include "suites/catalogue.hpp"
#include "tests/support/stand_in.hpp"

namespace gputime {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// CTest runs each case in a process of its own, but a direct run does not.
class StandIn : public testing::Test {
 protected:
  void TearDown() override {
    for (const char* key : {"STAND_IN_RECORD", "STAND_IN_HANG", "STAND_IN_CRASH", "STAND_IN_GPUS",
                            "STAND_IN_STARTUP"}) {
      unsetenv(key);
    }
  }

  Record measure(const char* misbehaviour, const char* step) {
    setenv("STAND_IN_RECORD", test::healthy_path().c_str(), 1);
    setenv(misbehaviour, step, 1);
    return supervisor.measure({.experiments = {first, second, third}, .rounds = 1}, {}, {});
  }

  static const Measurement& only(const Record& record, const Experiment& experiment) {
    const auto attempts = Evidence(record).attempts(experiment);
    EXPECT_EQ(attempts.size(), 1U) << experiment.id;
    return *attempts.at(0);
  }

  Supervisor supervisor{.worker = test::built_program("stand-in-worker")};
  const Experiment first = experiment::BackToBackLaunches{};
  const Experiment second = experiment::ClosureFill{};
  const Experiment third = experiment::QueueDepth{};
};

TEST_F(StandIn, ACrashCostsOnlyItsOwnExperiment) {
  const Record record = measure("STAND_IN_CRASH", "closure");
  EXPECT_EQ(only(record, first).status, Status::measured);
  EXPECT_EQ(only(record, second).status, Status::error);
  EXPECT_EQ(only(record, second).stop, "crash");
  EXPECT_THAT(only(record, second).problem, AllOf(HasSubstr("signal 9"), HasSubstr("\"closure\""),
                                                  HasSubstr("synthetic last words")));
  EXPECT_EQ(only(record, third).status, Status::measured);
  EXPECT_NE(only(record, third).worker, only(record, first).worker);
}

TEST_F(StandIn, ACrashAfterTheLastSampleIsStillAnError) {
  const Record record = measure("STAND_IN_CRASH", "finishing");
  EXPECT_THAT(Evidence(record).attempts(third).back()->problem, HasSubstr("signal 9"));
}

TEST_F(StandIn, AHangCostsOnlyItsOwnExperiment) {
  supervisor.step_limit = 5s;
  const Record record = measure("STAND_IN_HANG", "closure");
  EXPECT_EQ(only(record, first).status, Status::measured);
  EXPECT_EQ(only(record, second).problem, "the worker hung for 5.00 s at \"closure\"");
  EXPECT_EQ(only(record, third).status, Status::measured);
}

TEST_F(StandIn, AWorkerThatCannotStartIsNotStartedAgain) {
  const Record record = measure("STAND_IN_CRASH", "starting CUDA");
  for (const Experiment& each : {first, second, third}) {
    EXPECT_THAT(only(record, each).problem, HasSubstr("at \"starting CUDA\""));
    EXPECT_EQ(only(record, each).worker, 1);
  }
}

TEST_F(StandIn, TheRunsLimitEndsTheRest) {
  supervisor.run_limit = 5s;
  const Record record = measure("STAND_IN_HANG", "closure");
  EXPECT_EQ(only(record, first).status, Status::measured);
  EXPECT_THAT(only(record, second).problem, HasSubstr("time limit at \"closure\""));
  EXPECT_THAT(only(record, third).problem, HasSubstr("not run"));
}

TEST_F(StandIn, AProbeThatDiesIsABrokenDriverAndNotAnAbsentOne) {
  setenv("STAND_IN_CRASH", "probe", 1);
  const Inventory inventory = supervisor.probe();
  EXPECT_THAT(inventory.cuda_problem, HasSubstr("signal 9"));
  EXPECT_FALSE(nothing_to_test(inventory));
}

TEST_F(StandIn, ListingTheGpusMayTakeLongerThanAStep) {
  setenv("STAND_IN_RECORD", test::healthy_path().c_str(), 1);
  setenv("STAND_IN_STARTUP", "300", 1);
  supervisor.step_limit = 100ms;
  EXPECT_THAT(supervisor.probe().devices, testing::SizeIs(1));
}

TEST_F(StandIn, DevicesAreChosenByIndexOrUuid) {
  setenv("STAND_IN_RECORD", test::healthy_path().c_str(), 1);
  setenv("STAND_IN_GPUS", "3", 1);
  const Inventory inventory = supervisor.probe();
  EXPECT_EQ(choose_gpus(inventory, "").size(), 3U);
  EXPECT_EQ(choose_gpus(inventory, "1").at(0).uuid, "GPU-synthetic-1");
  EXPECT_EQ(choose_gpus(inventory, "GPU-synthetic-2").at(0).index, 2);
  EXPECT_EQ(choose_gpus(inventory, "MIG-synthetic-2").at(0).index, 2);
  for (const char* bad : {"3", "-1", "GPU-synthetic", "GPU-other", "first"}) {
    EXPECT_THROW(static_cast<void>(choose_gpus(inventory, bad)), InputError) << bad;
  }
}

TEST(Host, AnyTraceOfNvidiaCountsEvenWithoutADriver) {
  const test::Scratch root;
  static_cast<void>(root.write("sys/bus/pci/devices/a/vendor", "0x10de\n"));
  static_cast<void>(root.write("sys/bus/pci/devices/a/class", "0x040300\n"));
  EXPECT_FALSE(has_nvidia_traces(root.path())) << "an audio function is no GPU";
  static_cast<void>(root.write("sys/bus/pci/devices/a/class", "0x030200\n"));
  EXPECT_TRUE(has_nvidia_traces(root.path()));

  const test::Scratch driver_only;
  static_cast<void>(driver_only.write("proc/driver/nvidia/version", ""));
  EXPECT_TRUE(has_nvidia_traces(driver_only.path()));
}

TEST(Host, ReadsTheSettingsThatItFinds) {
  const test::Scratch root;
  EXPECT_THAT(host_settings(root.path()), testing::IsEmpty());
  const std::string cpu = "sys/devices/system/cpu/cpu0/";
  const Settings files{
      {"proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX Open Kernel Module\n"},
      {"sys/bus/pci/devices/a/vendor", "0x10de\n"},
      {"sys/bus/pci/devices/a/class", "0x030200\n"},
      {"sys/bus/pci/devices/a/iommu_group/type", "DMA-FQ\n"},
      {"sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never\n"},
      {cpu + "cpufreq/scaling_governor", "powersave\n"},
      {cpu + "cpuidle/state0/name", "POLL\n"},
      {cpu + "cpuidle/state1/name", "C6\n"},
      {cpu + "cpuidle/state1/disable", "1\n"}};
  for (const auto& [path, text] : files) {
    static_cast<void>(root.write(path, text));
  }
  EXPECT_EQ(host_settings(root.path()), (Settings{{"kernel_module", "open"},
                                                  {"iommu", "DMA-FQ"},
                                                  {"huge_pages", "madvise"},
                                                  {"governor", "powersave"},
                                                  {"idle_states", "POLL"}}));
}

TEST(Host, AWorkerSeesTheGpuThatHadThatIndexForTheUser) {
  EXPECT_EQ(visible_device({}, 3), "3");
  EXPECT_EQ(visible_device({.variables = {{"CUDA_VISIBLE_DEVICES", "6,GPU-synthetic,2"}}}, 1),
            "GPU-synthetic");
}

TEST(Host, KeepsOnlyTheVariablesThatAffectTiming) {
  setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
  setenv("CUDA_SYNTHETIC_SECRET", "1", 1);
  const Host host = describe_host();
  EXPECT_EQ(host.variables.at("CUDA_DEVICE_ORDER"), "PCI_BUS_ID");
  EXPECT_FALSE(host.variables.contains("CUDA_SYNTHETIC_SECRET"));
}

std::vector<Assignment> plan_all(Level level) {
  return plan({.experiments = needs_of(select({"*"}, level)), .level = level}, "scratch");
}

TEST(Plan, TheQuickLevelTakesTwoWorkersARoundEachWithAnotherColdOrder) {
  std::vector<int> rounds;
  std::set<std::string> openings;
  for (const Assignment& assignment : plan_all(Level::quick)) {
    rounds.push_back(assignment.round);
    openings.insert(assignment.experiments.front());
    EXPECT_EQ(assignment.variables.at("CUDA_MODULE_LOADING"), "LAZY");
  }
  EXPECT_THAT(rounds, ElementsAre(0, 0, 1, 1));
  EXPECT_EQ(openings.size(), 4U);
}

TEST(Plan, TheFreshCostsComeBeforeAnyWorkOnOtherStreams) {
  for (const Assignment& assignment : plan_all(Level::quick)) {
    const auto& ids = assignment.experiments;
    if (const auto fresh = std::ranges::find(ids, "costs/fresh"); fresh != ids.end()) {
      EXPECT_EQ(*std::next(fresh), "cold/lazy/burst");
    }
  }
}

TEST(Plan, NothingBareRunsOnceCuptiWasAttachedAndNothingFinalizesUnderNvtx) {
  std::map<std::string, Stage> stages;
  for (const Experiment& need : needs_of(select({"*"}, Level::full))) {
    stages[need.id] = need.stage;
  }
  for (const Assignment& assignment : plan_all(Level::full)) {
    std::vector<Stage> order;
    order.reserve(assignment.experiments.size());
    for (const std::string& id : assignment.experiments) {
      // The cold run of `burst` uses other streams, so the work on one stream comes before it.
      order.push_back(stages.at(id) == Stage::one_stream ? Stage::cold : stages.at(id));
    }
    EXPECT_TRUE(std::ranges::is_sorted(order));
    if (std::ranges::count(order, Stage::traced) > 0) {
      EXPECT_THAT(order, testing::Each(testing::AnyOf(Stage::cold, Stage::traced, Stage::annotated,
                                                      Stage::last_traced)));
    }
  }
}

TEST(Registries, TheWorkerKnowsAllThatTheSuitesAskFor) {
  const Procedures procedures = bench_procedures();
  for (const Experiment& need : needs_of(select({"*"}, Level::full))) {
    const bool the_workers_own = need == Experiment{experiment::ContextCreation{}} ||
                                 need == Experiment{experiment::Conditions{}} ||
                                 need == Experiment{experiment::LongIntervals{}} ||
                                 need.id.starts_with("generated/");
    EXPECT_TRUE(the_workers_own || procedures.contains(need.id)) << need.id;
  }
}

TEST(Registries, AnUnknownVariantIsNotTakenForAKnownOne) {
  const Procedures procedures = bench_procedures();
  for (const char* id : {"audit/gremlins", "sync/gremlins", "timing/events/gremlins", "audit"}) {
    EXPECT_FALSE(procedures.contains(id)) << id;
  }
}

TEST(Protocol, OtherOutputAndCutLinesAreNoMessages) {
  const std::string line =
      protocol::encode(Measurement{.experiment = "synthetic", .counts = {{"n", 3}}});
  EXPECT_EQ(std::get<Measurement>(protocol::decode(line).value_or(protocol::Step{})).counts.at("n"),
            3);
  EXPECT_FALSE(protocol::decode(line.substr(0, line.size() - 2)));
  EXPECT_FALSE(protocol::decode("NVRM: Xid 79"));
}

TEST(Sizing, WorkloadsShrinkToFitASmallCard) {
  EXPECT_EQ((Sizing{.budget_bytes = 1U << 30U}.fit(100'000'000, 8)), 100'000'000U);
  EXPECT_EQ((Sizing{.budget_bytes = 1U << 28U}.fit(100'000'000, 8)), 25'000'000U);
}

TEST(Verifying, AWrongOrUnwrittenElementIsAnError) {
  EXPECT_NO_THROW(expect_close(1.0, 1.05, 0.1, 0));
  EXPECT_THROW(expect_close(1.0, 1.2, 0.1, 0), std::runtime_error);
  EXPECT_THROW(expect_close(std::nan(""), 1, 0.1, 0), std::runtime_error);
}

}  // namespace
}  // namespace gputime
