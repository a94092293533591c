#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trace/analysis/trace.hpp"

namespace gputime::trace {

/// As it is written in a program: CUPTI's cudaLaunchKernel_ptsz_v7000 is cudaLaunchKernel.
[[nodiscard]] std::string_view function_name(std::string_view cupti_name);

/// A demangled kernel without its return type and parameters. If that is still long, the namespaces
/// go, and then most of the template arguments.
[[nodiscard]] std::string shorten(std::string_view demangled);

/// For each of the process's names, the one to show. Kernels that shorten alike get a number.
[[nodiscard]] std::vector<std::string> short_names(const Process& process);

/// What a function is for, as far as the findings care.
enum class CallRole : std::uint8_t {
  other,
  /// Programs call it to have the context made.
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
