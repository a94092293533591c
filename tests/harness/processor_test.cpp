#include <gmock/gmock.h>

#include "harness/experiments/host_speed.hpp"
#include "harness/machine/host.hpp"
#include "tests/support/support.hpp"

namespace gputime {
namespace {

std::string model_in(const std::string& cpuinfo) {
  const test::Scratch root;
  static_cast<void>(root.write("proc/cpuinfo", cpuinfo));
  return cpu_model(root.path());
}

std::string synthetic_arm_core(const std::string& part) {
  return "processor\t: 0\nBogoMIPS\t: 2000.00\nCPU implementer\t: 0x41\nCPU architecture: 8\n"
         "CPU variant\t: 0x0\nCPU part\t: " +
         part + "\nCPU revision\t: 0\n\n";
}

TEST(Processor, OfX86HasItsModelName) {
  EXPECT_EQ(model_in("processor\t: 0\nmodel\t\t: 143\nmodel name\t: Synthetic CPU @ 2GHz\n"
                     "power management:\n\n"),
            "Synthetic CPU @ 2GHz");
  EXPECT_EQ(model_in(""), "");
}

TEST(Processor, OfArmIsNamedByEachKindOfCore) {
  const std::string large = synthetic_arm_core("0xd85");
  const std::string small = synthetic_arm_core("0xd87");
  EXPECT_EQ(model_in(large + large), "Arm implementer 0x41 part 0xd85");
  EXPECT_EQ(model_in(small + large + small),
            "Arm implementer 0x41 part 0xd85 and Arm implementer 0x41 part 0xd87");
  // Some kernels add a model name, which is the same for different chips.
  EXPECT_EQ(model_in("model name\t: ARMv8 Processor rev 0 (v8l)\n" + large), model_in(large));
}

TEST(Processor, HasReferenceWork) {
  EXPECT_THAT(time_host_work(), testing::Optional(testing::Gt(Nanoseconds{0})));
}

}  // namespace
}  // namespace gputime
