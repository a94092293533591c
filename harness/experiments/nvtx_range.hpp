#pragma once

#include <nvtx3/nvToolsExt.h>

#include <string>

namespace gputime {

/// An NVTX range for as long as it lives. Never inside a timed region, unless it is the subject.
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
