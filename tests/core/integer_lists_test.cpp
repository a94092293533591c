#include "core/integer_lists.hpp"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace gputime {
namespace {

using Numbers = std::vector<std::int64_t>;

TEST(IntegerLists, GiveWhatTheLibraryGives) {
  for (const char* text :
       {"[1]", "[1000,2000,3000,4000,5000]", "[ 1000 ,\r\n\t-2000, 0, -0, 5000 ]",
        "[-9223372036854775808]", "[9223372036854775807,-9223372036854775807]"}) {
    IntegerLists lists{text};
    auto numbers = nlohmann::json::parse(lists.rest()).get<Numbers>();
    lists.restore(numbers);
    EXPECT_EQ(numbers, nlohmann::json::parse(text).get<Numbers>()) << text;
  }
  EXPECT_THAT(IntegerLists{"[1000,2000,3000,4000,5000]"}.rest(),
              testing::Not(testing::HasSubstr(",")));
}

TEST(IntegerLists, LeaveTextAndFlawsAlone) {
  for (const char* text :
       {R"("\"[1000,2000,3000,4000,5000]")", "[1000,2000,3000,4000,5000,]",
        "[1000,2000,3000,4000,05000]", "[1000,2000,3000,4000,5000.5]", "[1000,2000,3000,4000,5e3]",
        "[1000,2000,3000,4000 5000]", "[1000,2000,3000,4000,+5000]", "[1000,9223372036854775808]",
        "[1000,2000,3000,4000,5000", "\"\\", "["}) {
    EXPECT_EQ(IntegerLists{text}.rest(), text);
  }
}

}  // namespace
}  // namespace gputime
