// The cost table's rows on the driver's compiler and loader.

#include <fmt/format.h>

#include <array>

#include "harness/experiments/cost_sampler.hpp"
#include "harness/experiments/driver_api.hpp"

namespace gputime {
namespace {

/// Written out, so that builds with any toolkit give any driver the same input. It is fast only if
/// the compiler moves the division out of the loop, unrolls that, and fuses each product and sum.
constexpr std::string_view recurrence_ptx = R"(
.version 7.0
.target sm_50
.address_size 64
.visible .entry recurrence(.param .u64 output, .param .f32 divisor) {
  .reg .f32 %x, %y, %d, %rate;
  .reg .u32 %step;
  .reg .u64 %address;
  .reg .pred %more;
  ld.param.f32 %d, [divisor];
  mov.f32 %x, 1.0;
  mov.f32 %y, 2.0;
  mov.u32 %step, 0;
next:
  div.approx.f32 %rate, 1.0, %d;
  mul.f32 %x, %x, %rate;
  add.f32 %x, %x, %y;
  mul.f32 %y, %y, %rate;
  add.f32 %y, %y, %rate;
  add.u32 %step, %step, 1;
  setp.lt.u32 %more, %step, 32768;
  @%more bra next;
  ld.param.u64 %address, [output];
  st.f32 [%address], %x;
  ret;
})";

std::vector<char> compile_recurrence() {
  CUlinkState made = nullptr;
  DRIVER_FUNCTION(cuLinkCreate)(0, nullptr, nullptr, &made);
  const auto link = DRIVER_FUNCTION(cuLinkDestroy).owning(made);
  // The driver's cache would answer for a text that it has seen.
  std::string source = fmt::format("// {}{}", host_now().count(), recurrence_ptx);
  DRIVER_FUNCTION(cuLinkAddData)
  (made, CU_JIT_INPUT_PTX, source.data(), source.size() + 1, "recurrence", 0, nullptr, nullptr);
  void* image = nullptr;
  std::size_t bytes = 0;
  DRIVER_FUNCTION(cuLinkComplete)(made, &image, &bytes);
  return {static_cast<char*>(image), static_cast<char*>(image) + bytes};
}

struct LoadedKernel {
  explicit LoadedKernel(const std::vector<char>& image) {
    CUmodule loaded = nullptr;
    DRIVER_FUNCTION(cuModuleLoadData)(&loaded, image.data());
    module = DRIVER_FUNCTION(cuModuleUnload).owning(loaded);
    DRIVER_FUNCTION(cuModuleGetFunction)(&kernel, loaded, "recurrence");
  }

  std::shared_ptr<CUmod_st> module;
  CUfunction kernel = nullptr;
};

}  // namespace

Probes module_probes(CostSampler& sampler) {
  std::vector<char> image;
  try {
    image = compile_recurrence();
  } catch (const Excused&) {
    return {};
  }
  const auto run = [&bench = sampler.bench(), loaded = LoadedKernel{image}] {
    void* output = bench.transfer_buffers().target.data();
    float divisor = 2;
    std::array<void*, 2> arguments{static_cast<void*>(&output), &divisor};
    DRIVER_FUNCTION(cuLaunchKernel)
    (loaded.kernel, 1, 1, 1, 32, 1, 1, 0, bench.stream(), arguments.data(), nullptr);
  };
  const auto load = [&sampler, image] {
    std::optional<LoadedKernel> loaded;
    sampler.time("module.load", [&] { loaded.emplace(image); });
  };
  return {sampler.on_gpu("module.run", run, 4),
          {load, 2},
          {[&] { sampler.time("module.compile", compile_recurrence); }, 12, false}};
}

}  // namespace gputime
