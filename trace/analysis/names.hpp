#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// The function's name as programs write it: CUPTI's cudaLaunchKernel_ptsz_v7000 is
/// cudaLaunchKernel.
[[nodiscard]] std::string_view function_name(std::string_view cupti_name);

/// A demangled kernel without its return type and parameters. If that is still long, the namespaces
/// are removed, and then most of the template arguments.
[[nodiscard]] std::string shorten(std::string_view demangled);

/// The name to display for each of `Process::names`. Kernels with the same short name are numbered.
[[nodiscard]] std::vector<std::string> short_names(const Process& process);

/// The kinds of API function that the findings distinguish.
enum class CallRole : std::uint8_t {
  other,
  /// A function that programs call in order to create the context.
  start_up,
  kernel_launch,
  graph_launch,
  loading,
  synchronize,
  copy,
  release,
  create_stream,
  destroy_stream,
  create_event,
  destroy_event,
  begin_capture,
  end_capture,
};

[[nodiscard]] CallRole role_of(std::string_view function);

}  // namespace gputime::trace
