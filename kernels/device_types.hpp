#pragma once

// Shared by host and device code, so it must compile as C++17.

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define GPUTIME_HOST_DEVICE __host__ __device__
#define GPUTIME_KERNEL __global__
#else
#define GPUTIME_HOST_DEVICE
#define GPUTIME_KERNEL
#endif

namespace gputime::device {

/// What a block records of its own run: %globaltimer at its start and end, and the SM cycles
/// between.
struct Stamp {
  std::uint64_t start_ns;
  std::uint64_t end_ns;
  std::uint64_t cycles;
};

/// Input element `index`, in [0.5, 1.5) and exact as a float. A hash, so that the device makes
/// its own input and the host can recompute any part of it.
GPUTIME_HOST_DEVICE inline float seeded_value(std::uint32_t seed, std::size_t index) {
  std::uint32_t bits = (static_cast<std::uint32_t>(index) ^ seed) * 0x9e3779b1U;
  bits = (bits ^ (bits >> 15U)) * 0x85ebca77U;
  bits ^= bits >> 13U;
  return 0.5F + static_cast<float>(bits >> 16U) / 65536.0F;
}

/// The state that a lambda `[array, value](std::size_t index)` would capture, and its body.
struct FillClosure {
  float* array;
  float value;

  GPUTIME_HOST_DEVICE void operator()(std::size_t index) const { array[index] = value; }
};

struct Complex {
  float real;
  float imaginary;
};

/// A plane wave on a cube whose side is a power of two.
struct Lattice {
  static constexpr unsigned phase_steps = 1024;

  unsigned side_bits;
  unsigned wave_x;
  unsigned wave_y;
  unsigned wave_z;

  [[nodiscard]] GPUTIME_HOST_DEVICE std::size_t sites() const {
    return std::size_t{1} << (3 * side_bits);
  }
  /// In units of π.
  [[nodiscard]] GPUTIME_HOST_DEVICE float phase(std::size_t site) const {
    const auto index = static_cast<unsigned>(site);
    const unsigned mask = (1U << side_bits) - 1;
    const unsigned steps = wave_x * (index & mask) + wave_y * ((index >> side_bits) & mask) +
                           wave_z * (index >> (2 * side_bits));
    return static_cast<float>(steps % phase_steps) * (2.0F / phase_steps);
  }
};

/// Row-major matrices of `tokens` by `width`. Token t attends to the `window` tokens that end at t.
struct Attention {
  static constexpr unsigned width = 64;
  static constexpr unsigned window = 256;
  static constexpr float score_scale = 0.125F;

  const float* queries;
  const float* keys;
  const float* values;
  float* output;
  unsigned tokens;
};

inline constexpr unsigned warp_threads = 32;
inline constexpr unsigned block_threads = 256;

}  // namespace gputime::device
