// The real worker, as far as it runs without a GPU.

#include <gmock/gmock.h>

#include "tests/support/support.hpp"

namespace gputime::test {
namespace {

TEST(Worker, RunsWithAnotherAllocatorPreloaded) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer is the allocator";
#endif
  const Finished run = run_program(built_program("gputime-worker"), {"probe"},
                                   {{"CUDA_VISIBLE_DEVICES", "-1"},
                                    {"LD_LIBRARY_PATH", built_program("")},
                                    {"LD_PRELOAD", "libother-allocator.so"}});
  EXPECT_EQ(run.code, 0) << run.output;
  EXPECT_THAT(run.output, testing::HasSubstr("driver_found"));
}

TEST(Worker, FindsCuptiButDoesNotCallItWithoutAGpu) {
  const Finished run = run_gputime({"doctor"}, {{"CUDA_VISIBLE_DEVICES", "-1"}});
  EXPECT_EQ(run.code, 4);
  // A version would stand before the path.
  EXPECT_THAT(run.output, testing::ContainsRegex("CUPTI +/[^ ]*libcupti"));
}

}  // namespace
}  // namespace gputime::test
