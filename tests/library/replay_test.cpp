// The calibration, replayed on the real recordings. Each round's readings of a canonical kernel
// stand for a user's, with spin_10us and fill_closure as the references. The tested kernel's
// witness is only ever the truth. `--gtest_filter='Replay.*'` prints the figures of the manual.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <map>

#include "core/evidence.hpp"
#include "core/files.hpp"
#include "core/kernel.hpp"
#include "tests/library/synthetic.hpp"
#include "tests/support/support.hpp"

namespace gputime::test {
namespace {

constexpr std::string_view narrow = "spin_10us";
constexpr std::string_view wide = "fill_closure";

/// One method's calibrated time of one kernel in one round.
struct Case {
  std::string_view kernel;
  Method method;
  bool best;
  double truth;
  double error;
  double uncertainty;
};

std::vector<std::int64_t> integers(const Samples& samples) {
  return {samples.begin(), samples.end()};
}

experiment::KernelTiming timing_of(Method method, std::string_view kernel) {
  return {method, *std::ranges::find(canonical_kernels, kernel, &Kernel::name)};
}

Timings replay(const Evidence& round, std::string_view kernel, bool inspected) {
  SyntheticKernel frame;
  const bool one_block =
      kernel.starts_with("spin") || kernel == "empty" || kernel == "lattice_serial";
  const std::int64_t kernels = kernel == "burst" ? 128 : 1;
  frame.set("inspection", "blocks", one_block ? 1 : 1056).set("inspection", "kernels", kernels);
  // The kernels of `burst` run side by side, which is how an inspection knows of a fork.
  frame.set("inspection", "overlaps", kernel == "burst" ? 1 : 0);
  for (const MethodInfo& method : methods) {
    auto& series = frame.part(method.name).series;
    series["reading_ns"] = integers(round.samples(timing_of(method.value, kernel).reading));
    series["narrow_ns"] = integers(round.errors(timing_of(method.value, narrow).reading));
    series["wide_ns"] = integers(round.errors(timing_of(method.value, wide).reading));
  }
  // The recordings have no readings of an idle stream. This makes them tell nothing.
  frame.part("events_gated").series["idle_ns"] = frame.part("events_gated").series["narrow_ns"];
  frame.set("call", "launch_ns", std::ranges::min(frame.part("host").series["reading_ns"]));
  return (inspected ? frame : frame.without("inspection")).timings();
}

void add_cases(const Evidence& round, std::string_view kernel, bool inspected,
               std::vector<Case>& cases) {
  const Timings timings = replay(round, kernel, inspected);
  for (const Timing& timing : timings.methods) {
    if (timing.calibrated) {
      const InNanoseconds found(timing.calibrated);
      const double truth = median(round.samples(timing_of(timing.method, kernel).witness));
      cases.push_back({kernel, timing.method, timings.best == timing.method, truth,
                       std::abs(found.time - truth), found.uncertainty});
    }
  }
}

std::vector<Case> cases_of(const std::vector<std::string_view>& kernels, bool inspected = true) {
  std::vector<Case> cases;
  for (const auto& path : recordings("healthy")) {
    const Record record = load_record(path);
    for (int round = 0; round < round_count; ++round) {
      for (const std::string_view kernel : kernels) {
        add_cases(Evidence{record}.round(round), kernel, inspected, cases);
      }
    }
  }
  return cases;
}

std::vector<std::string_view> single_kernels() {
  std::vector<std::string_view> kernels;
  for (const Kernel& kernel : canonical_kernels) {
    // A quick run has too few samples of `lattice_serial` for a calibrated time.
    if (!kernel.several_launches && kernel.name != narrow && kernel.name != wide &&
        kernel.name != "lattice_serial") {
      kernels.push_back(kernel.name);
    }
  }
  return kernels;
}

/// The accuracy that the library aims at on Hopper.
double target(const Case& each) {
  return each.kernel.starts_with("spin") ? 100 : std::max(400.0, 0.005 * each.truth);
}

struct Tally {
  int cases = 0;
  int on_target = 0;
  int covered = 0;
  double worst_spin = 0;
  double worst_other = 0;
  Samples uncertainties;

  void add(const Case& each) {
    ++cases;
    on_target += each.error <= target(each) ? 1 : 0;
    covered += each.error <= each.uncertainty ? 1 : 0;
    double& worst = each.kernel.starts_with("spin") ? worst_spin : worst_other;
    worst = std::max(worst, each.error);
    uncertainties.push_back(each.uncertainty);
  }
};

/// For each method, and for the `best` of each call.
std::map<std::string_view, Tally> tally(const std::vector<Case>& cases) {
  std::map<std::string_view, Tally> all;
  for (const Case& each : cases) {
    all[name(each.method)].add(each);
    if (each.best) {
      all["best"].add(each);
    }
  }
  for (const auto& [method, sum] : all) {
    fmt::print(
        "{:17} {} cases, {} on target, {} covered; worst error {:.0f} ns on spins, {:.0f} ns on "
        "others; median uncertainty {:.0f} ns\n",
        method, sum.cases, sum.on_target, sum.covered, sum.worst_spin, sum.worst_other,
        median(sum.uncertainties));
  }
  return all;
}

void expect_coverage(const std::map<std::string_view, Tally>& all) {
  for (const auto& [method, sum] : all) {
    EXPECT_GE(sum.covered, 0.95 * sum.cases) << method;
  }
}

int calls_of(std::size_t kernels) {
  return static_cast<int>(kernels * recordings("healthy").size()) * round_count;
}

TEST(Replay, SingleKernelsAreOnTargetAndCovered) {
  const auto all = tally(cases_of(single_kernels()));
  // Five methods, and the best.
  ASSERT_EQ(all.size(), 6U);
  expect_coverage(all);
  for (const char* method : {"best", "cupti_concurrent", "cupti_serial"}) {
    EXPECT_EQ(all.at(method).on_target, calls_of(single_kernels().size())) << method;
  }
  // Gated events read in modes 160 ns apart, so they miss the spins' target and meet the others'.
  EXPECT_LE(all.at("events_gated").worst_spin, 400);
  EXPECT_LE(all.at("events_gated").worst_other, 400);
}

TEST(Replay, TheUncertaintyCoversKernelsOfUnknownShape) {
  const auto all = tally(cases_of(single_kernels(), false));
  EXPECT_EQ(all.at("best").cases, calls_of(single_kernels().size()));
  expect_coverage(all);
}

// `norm` ends with a copy that its witness leaves out, so it has no truth to be held against.
TEST(Replay, TheUncertaintyCoversAForkAndJoin) {
  const auto all = tally(cases_of({"burst"}));
  EXPECT_EQ(all.at("best").cases, calls_of(1));
  EXPECT_EQ(all.at("best").uncertainties, all.at("events_gated").uncertainties);
  expect_coverage(all);
}

TEST(Replay, AnEmptyKernelIsTooShortToResolve) {
  const Timings timings = replay(Evidence{healthy_record()}.round(0), "empty", true);
  for (const Timing& timing : timings.methods) {
    if (timing.method != Method::host) {
      const InNanoseconds found(timing.calibrated);
      EXPECT_GE(found.time, 0) << name(timing.method);
      EXPECT_LE(found.time, found.uncertainty) << name(timing.method);
    }
  }
}

}  // namespace
}  // namespace gputime::test
