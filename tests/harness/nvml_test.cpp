// The NVML queries, on the synthetic library of synthetic_nvml/.

#include "harness/machine/nvml.hpp"

#include <gmock/gmock.h>

#include "tests/support/support.hpp"

namespace gputime::test {
namespace {

TEST(Nvml, ALostGpuIsCountedAndHidesNoOther) {
  // The loader then gives this library to whoever asks for its name.
  const SharedLibrary synthetic{built_program("synthetic-nvml/libnvidia-ml.so.1")};
  const Nvml nvml;
  EXPECT_EQ(nvml.count_gpus(), (NvmlGpus{.reachable = 2, .partitioned = 1, .lost = 1}));
  EXPECT_EQ(nvml.clock_reasons("GPU-partitioned"), 0x80);
  EXPECT_EQ(nvml.clock_reasons("GPU-lost"), std::nullopt);
}

}  // namespace
}  // namespace gputime::test
