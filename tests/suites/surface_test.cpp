#include "suites/surface.hpp"

#include <gmock/gmock.h>

#include <regex>
#include <set>

#include "core/files.hpp"
#include "suites/catalogue.hpp"
#include "tests/support/support.hpp"

namespace gputime {
namespace {

std::vector<SurfaceItem> surface_items() {
  std::vector<SurfaceItem> items;
  for (const SurfaceArea& area : timing_surface()) {
    items.insert(items.end(), area.items.begin(), area.items.end());
  }
  return items;
}

TEST(Surface, EachItemHasChecksThatExistOrSaysWhyNot) {
  for (const SurfaceItem& item : surface_items()) {
    EXPECT_NE(item.checks.empty(), item.gap.empty()) << item.item;
    for (const std::string_view pattern : item.checks) {
      EXPECT_FALSE(select({std::string{pattern}}, Level::full).empty()) << pattern;
    }
  }
}

TEST(Surface, ListsEveryCallOfTheLibraryAndTheTracerThatCanChangeATime) {
  const std::set<std::string> timeless{"cudaDeviceGetAttribute", "cudaGetDevice",
                                       "cudaGetLastError",       "cudaStreamIsCapturing",
                                       "cuptiGetResultString",   "cuptiGetVersion"};
  std::string listed;
  for (const SurfaceItem& item : surface_items()) {
    listed += item.item;
  }
  std::string code = read_file(test::source_path("harness/cupti/loader.hpp"));
  for (const char* folder : {"library/measure", "harness/methods", "trace/inject"}) {
    for (const auto& entry : std::filesystem::directory_iterator{test::source_path(folder)}) {
      code += entry.is_regular_file() ? read_file(entry.path()) : "";
    }
  }
  const std::regex call(R"((?:CUDA_CHECK\(|GPUTIME_CUPTI_FUNCTION\(\w+, )((?:cuda|cupti)\w+))");
  const std::set<std::string> calls{std::sregex_token_iterator{code.begin(), code.end(), call, 1},
                                    {}};
  EXPECT_TRUE(calls.contains("cudaEventRecord") && calls.contains("cuptiFinalize"));
  for (const std::string& each : calls) {
    EXPECT_TRUE(timeless.contains(each) || listed.find('`' + each + '`') != std::string::npos)
        << each;
  }
}

}  // namespace
}  // namespace gputime
