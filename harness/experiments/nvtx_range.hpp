#pragma once

#include <nvtx3/nvToolsExt.h>

#include <string>

#include "kernels/cuda/injection.hpp"

namespace gputime {

/// An NVTX range for as long as it lives. Never inside a timed region, unless it is the subject.
class Range {
 public:
  /// Only to be changed while no range is open.
  static inline bool muted = false;

  explicit Range(const char* label) {
    if (!muted) {
      nvtxRangePushA(label);
    }
    if (injected(Fault::slow_ranges)) [[unlikely]] {
      injection::stall(std::chrono::microseconds{50});
    }
  }
  explicit Range(const std::string& label) : Range(label.c_str()) {}
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range() {
    if (!muted) {
      nvtxRangePop();
    }
  }
};

}  // namespace gputime
