#pragma once

#include <string_view>

/// All that the supervisor knows of the fault library.
namespace gputime::fault_library {

/// It lies beside the gputime program, and is loaded through LD_PRELOAD.
inline constexpr const char* file_name = "libgputime-faults.so";
/// Names the fault to inject.
inline constexpr const char* variable = "GPUTIME_FAULT";
/// The line that the library writes to standard error once the fault is in place. Without it, a
/// run could pass for a faulty one though the loader had ignored the library.
inline constexpr std::string_view announcement = "gputime: a fault is injected";

}  // namespace gputime::fault_library
