#pragma once

#include "harness/faults/alteration.hpp"
#include "harness/faults/driver_hooks.hpp"

namespace gputime::fault_library {

/// The kernel of altered_kernels.cu with that symbol, or null if there is none. The first call
/// loads the module into the current context, and its `alteration` holds from then on.
[[nodiscard]] CUfunction altered_kernel(std::string_view symbol, const Alteration& alteration);

/// Launches the altered kernel in place of the true one wherever `chosen(kernel)` holds.
template <typename Choice = bool (*)(CUfunction)>
void alter_kernels(const Alteration& alteration, Choice chosen = [](CUfunction) { return true; }) {
  learn_kernel_names();
  before_launch([=](KernelLaunch& launch) {
    // Looked up even if it is not chosen now, since loading it later could wait behind a gate.
    CUfunction altered = altered_kernel(symbol_of(launch.kernel), alteration);
    if (altered != nullptr && chosen(launch.kernel)) {
      launch.kernel = altered;
    }
  });
}

}  // namespace gputime::fault_library
