#include "ctest/cases.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <optional>

#include "core/errors.hpp"
#include "reports/common/phrases.hpp"
#include "reports/document/formats.hpp"
#include "suites/catalogue.hpp"

namespace gputime::conformance {
namespace {

/// The verdicts that the cases share. They are made when the first case asks, so that listing the
/// cases measures nothing.
struct Verdicts {
  const Invocation* invocation;
  bool measure_first;
  std::optional<std::vector<Judgement>> judgements;
  bool skipping = false;
  std::vector<std::pair<std::string, const testing::TestInfo*>> cases;

  const std::vector<Judgement>& get() {
    if (!judgements) {
      judgements.emplace();
      std::erase_if(cases, [](const auto& each) { return !each.second->should_run(); });
      const auto ids = mapped(cases, [](const auto& each) { return each.first; });
      const int code = measure_first ? invocation->measure(ids) : 0;
      EXPECT_TRUE(code == 0 || code == skip_code) << "gputime run exited with " << code;
      *judgements = invocation->judgements();
      skipping = judgements->empty() && invocation->may_skip();
    }
    return *judgements;
  }
};

class Case : public testing::Test {
 public:
  Case(std::string id, Verdicts& verdicts) : id_(std::move(id)), verdicts_(&verdicts) {}

 private:
  void TestBody() override {
    const std::vector<Judgement>& judgements = verdicts_->get();
    if (verdicts_->skipping) {
      GTEST_SKIP() << "this machine has no NVIDIA device or driver";
    }
    ASSERT_FALSE(judgements.empty()) << "nothing was measured";
    bool all_green = true;
    for (const Judgement& judgement : judgements) {
      const auto outcome = std::ranges::find(judgement.outcomes, id_, &Outcome::id);
      ASSERT_TRUE(outcome != judgement.outcomes.end()) << "the record does not have this check";
      all_green = show(judgement.record.gpu, *outcome) && all_green;
    }
    if (!all_green && !HasFailure()) {
      GTEST_SKIP() << "not met here, and not required";
    }
  }

  /// Returns whether the verdict is green.
  static bool show(const Gpu& gpu, const Outcome& outcome) {
    const std::string text = printable("GPU " + std::to_string(gpu.index) + ", " + gpu.name + ": " +
                                       std::string{name(outcome.verdict)}) +
                             '\n' + text_of(facts_of(outcome));
    if (outcome.exit_code() == ExitCode::pass) {
      std::cout << text;
    } else {
      ADD_FAILURE_AT(outcome.id().c_str(), -1) << text;
    }
    return outcome.verdict == Verdict::pass || outcome.verdict == Verdict::waived;
  }

  std::string id_;
  Verdicts* verdicts_;
};

}  // namespace

int run_cases(const Settings& settings, const Invocation& invocation, bool measure_first) {
  Verdicts verdicts{&invocation, measure_first};
  for (const Check* check : select_strictly(settings.checks, settings.level)) {
    const std::string suite = check->suite();
    const testing::TestInfo* const test = testing::RegisterTest(
        suite.c_str(), check->id.substr(suite.size() + 1).c_str(), nullptr, nullptr, __FILE__,
        __LINE__, [&, check] { return new Case(check->id, verdicts); });
    verdicts.cases.emplace_back(check->id, test);
  }
  const int failed = RUN_ALL_TESTS();
  const testing::UnitTest& all = *testing::UnitTest::GetInstance();
  if (failed != 0 || all.successful_test_count() > 0 || testing::GTEST_FLAG(list_tests)) {
    return failed;
  }
  if (all.test_to_run_count() == 0) {
    throw InputError("the filter matches no check");
  }
  return skip_code;
}

}  // namespace gputime::conformance
