#pragma once

#include <nvtx3/nvToolsExt.h>

#include <string>

namespace gputime {

/// A scoped NVTX range. Use it inside a timed region only to measure NVTX itself.
class NvtxRange {
 public:
  /// Only to be changed while no range is open.
  static inline bool muted = false;

  explicit NvtxRange(const char* label) {
    if (!muted) {
      nvtxRangePushA(label);
    }
  }
  explicit NvtxRange(const std::string& label) : NvtxRange(label.c_str()) {}
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
  ~NvtxRange() {
    if (!muted) {
      nvtxRangePop();
    }
  }
};

}  // namespace gputime
