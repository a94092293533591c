#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace gputime {

/// How long a kernel runs on the fastest GPUs, which decides what can be claimed of its launch.
enum class Length : std::uint8_t { brief, over_100us, over_1ms, over_10ms };

/// What the suites know of a canonical kernel. Its code is under kernels/.
struct KernelInfo {
  std::string_view name;
  Length length;
  /// Its witness then spans the gaps between the kernels too.
  bool several_launches = false;
  /// Another entry runs the same code, so this one is never the first to load it.
  bool shares_module = false;

  /// Its length is then set, and says nothing of the GPU's speed.
  [[nodiscard]] constexpr bool ends_by_the_clock() const { return name.starts_with("spin_"); }
};

inline constexpr auto canonical_kernels = std::to_array<KernelInfo>({
    {"empty", Length::brief},
    {"spin_1us", Length::brief, false, true},
    {"spin_10us", Length::brief, false, true},
    {"spin_100us", Length::over_100us},
    {"spin_1ms", Length::over_1ms, false, true},
    {"fill_direct", Length::brief},
    {"fill_closure", Length::brief},
    {"scale", Length::over_100us},
    {"attention", Length::over_100us},
    {"lattice_serial", Length::over_10ms},
    {"lattice_parallel", Length::over_100us},
    {"norm", Length::brief, true},
    {"burst", Length::brief, true},
});

/// The name must be in the table.
[[nodiscard]] constexpr const KernelInfo& kernel_named(std::string_view name) {
  return *std::ranges::find(canonical_kernels, name, &KernelInfo::name);
}

}  // namespace gputime
