#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace gputime {

/// How long a kernel runs on the fastest GPUs, which decides what can be claimed of its launch.
enum class Length : std::uint8_t { brief, over_100us, over_1ms, over_10ms };

/// What the suites know of a kernel. Its code is under kernels/.
struct Kernel {
  std::string_view name;
  /// The catalogue version that added the kernel. Older records need not have it.
  int since;
  Length length;
  /// The work has several launches, so its witness spans the gaps between them too.
  bool several_launches = false;
  /// Another kernel runs the same code, so this one is never the first to load it.
  bool shares_module = false;

  /// A spin waits for the GPU's clock, so its duration says nothing of the GPU's speed.
  [[nodiscard]] constexpr bool is_spin() const { return name.starts_with("spin_"); }
  bool operator==(const Kernel&) const = default;
};

inline constexpr auto canonical_kernels = std::to_array<Kernel>({
    {.name = "empty", .since = 1, .length = Length::brief},
    {.name = "spin_1us", .since = 1, .length = Length::brief, .shares_module = true},
    {.name = "spin_10us", .since = 1, .length = Length::brief, .shares_module = true},
    {.name = "spin_100us", .since = 1, .length = Length::over_100us},
    {.name = "spin_1ms", .since = 1, .length = Length::over_1ms, .shares_module = true},
    {.name = "fill_direct", .since = 1, .length = Length::brief},
    {.name = "fill_closure", .since = 1, .length = Length::brief},
    {.name = "scale", .since = 1, .length = Length::over_100us},
    {.name = "attention", .since = 1, .length = Length::over_100us},
    {.name = "lattice_serial", .since = 1, .length = Length::over_10ms},
    {.name = "lattice_parallel", .since = 1, .length = Length::over_100us},
    {.name = "norm", .since = 1, .length = Length::brief, .several_launches = true},
    {.name = "burst", .since = 1, .length = Length::brief, .several_launches = true},
});

/// This kernel has no native code, so the driver must compile it. Only the check of the JIT cache
/// runs it.
inline constexpr Kernel ptx_only_kernel{.name = "ptx_only", .since = 1, .length = Length::brief};

/// Evaluated at compile time, so a misspelt name is a build error.
[[nodiscard]] consteval Kernel kernel_named(std::string_view name) {
  const auto* const found = std::ranges::find(canonical_kernels, name, &Kernel::name);
  return canonical_kernels.at(found - canonical_kernels.begin());
}

/// A kernel's data may take one sixth of the GPU's free memory. Four kernels are large and all
/// stay allocated, which leaves two shares for the context and the small ones.
inline constexpr int workload_shares = 6;

}  // namespace gputime
