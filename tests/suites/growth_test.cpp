// A later release adds a kernel. The records of earlier ones must still be judged as they were.

#include <gmock/gmock.h>

#include "core/files.hpp"
#include "judge/run/judge.hpp"
#include "tests/support/support.hpp"

namespace gputime {
namespace {

class LaterKernel : public testing::TestWithParam<Length> {
 protected:
  const int later = catalogue_version() + 1;
  const std::vector<Kernel> kernels = [&] {
    std::vector<Kernel> all{canonical_kernels.begin(), canonical_kernels.end()};
    all.push_back({.name = "synthetic", .since = later, .length = GetParam()});
    return all;
  }();
  const Catalogue grown = declare_checks(kernels);
};

TEST_P(LaterKernel, RaisesTheCatalogueVersionAndHasChecks) {
  EXPECT_EQ(catalogue_version(grown), later);
  EXPECT_GT(grown.size(), catalogue().size());
  for (const Check& check : grown) {
    EXPECT_EQ(check.since == later, check.id.ends_with(".synthetic")) << check.id;
  }
}

TEST_P(LaterKernel, ChangesNoVerdictOfAnOlderRecord) {
  for (const auto& path : {test::healthy_path(), test::blocking_path()}) {
    const auto verdicts_by = [record = load_record(path)](const Catalogue& checks) {
      std::map<std::string, Verdict> found;
      for (const Outcome& outcome : judge(record, {}, checks).outcomes) {
        found[outcome.id()] = outcome.verdict;
      }
      return found;
    };
    EXPECT_EQ(verdicts_by(grown), verdicts_by(catalogue()));
  }
}

TEST_P(LaterKernel, IsRequiredOfARecordOfItsOwnVersion) {
  Record record = test::healthy_record();
  record.catalogue_version = later;
  record.selection = {"agreement.never_short.events"};
  const Judgement judgement = judge(record, {}, grown);
  EXPECT_EQ(judgement.exit_code(), ExitCode::unfinished);
  EXPECT_THAT(judgement.outcomes.at(0).cause.text, testing::HasSubstr("timing/events/synthetic"));
}

INSTANTIATE_TEST_SUITE_P(OfAnyLength, LaterKernel,
                         testing::Values(Length::brief, Length::over_1ms, Length::over_10ms));

}  // namespace
}  // namespace gputime
