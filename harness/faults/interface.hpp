#pragma once

#include <string_view>

/// All that the supervisor knows of the fault library.
namespace gputime::fault_library {

/// The library is installed beside the gputime program, and is loaded through LD_PRELOAD.
inline constexpr const char* file_name = "libgputime-faults.so";
/// Names the fault to inject.
inline constexpr const char* variable = "GPUTIME_FAULT";
/// The line that the library writes to standard error once the fault is in place. The supervisor
/// requires it, because otherwise a run would be recorded as faulty even if the loader had ignored
/// the library.
inline constexpr std::string_view announcement = "gputime: a fault is injected";

}  // namespace gputime::fault_library
