#include "harness/cupti/field_comparison.hpp"

#include <gmock/gmock.h>

namespace gputime::cupti {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// Synthetic records of copies, each beside what was asked for.
class FieldComparison : public testing::Test {
 protected:
  void add_copy(int stream, const char* stream_id, const char* bytes = "1200") {
    const auto correlation = static_cast<std::uint32_t>(100 + expected.size());
    log.activities.push_back(
        {.kind = Activity::Kind::tag, .correlation = correlation, .value = expected.size()});
    log.descriptions.push_back({"copy", correlation, {{"bytes", bytes}, {"streamId", stream_id}}});
    expected.push_back({"copy", {{"bytes", "1200"}}, stream});
  }

  std::vector<std::string> offenders() {
    const experiment::TraceFields declared{experiment::RecordType::copies};
    Measurement result;
    compare_fields(log, expected, declared, result);
    EXPECT_EQ(result[declared.compared], std::ssize(expected));
    EXPECT_EQ(result[declared.wrong], std::ssize(result.offenders));
    return result.offenders;
  }

  ActivityLog log;
  std::vector<ExpectedRecord> expected;
};

TEST_F(FieldComparison, AcceptsAnyNumberingOfStreamsInAnyOrderOfRecords) {
  add_copy(0, "13");
  add_copy(1, "7");
  add_copy(0, "13");
  std::swap(log.descriptions[0], log.descriptions[1]);
  EXPECT_THAT(offenders(), IsEmpty());
}

TEST_F(FieldComparison, NamesAWrongFieldUnlessItsValueIsAnAlternative) {
  add_copy(0, "7", "2400");
  EXPECT_THAT(offenders(), ElementsAre(R"(copy 0: bytes is "2400", not "1200")"));
  expected[0].fields.emplace("bytes", "2400");
  EXPECT_THAT(offenders(), IsEmpty());
}

TEST_F(FieldComparison, FindsStreamsThatAreMergedOrSplit) {
  add_copy(0, "7");
  add_copy(1, "7");
  add_copy(0, "8");
  EXPECT_THAT(offenders(), ElementsAre("copy 1: streamId 7 is not that of its stream alone",
                                       "copy 2: streamId 8 is not that of its stream alone"));
}

TEST_F(FieldComparison, ARecordOfAnotherCallOrTypeIsMissing) {
  add_copy(0, "7");
  add_copy(0, "7");
  log.descriptions[0].correlation = 999;
  log.descriptions[1].type = "memset";
  EXPECT_THAT(offenders(),
              ElementsAre("copy 0: there is no such record", "copy 1: there is no such record"));
}

}  // namespace
}  // namespace gputime::cupti
