#pragma once

#include "trace/analysis/trace.hpp"

/// What the analysis knows about the functions of the runtime API and the driver API.
namespace gputime::trace {

/// The function's name as programs write it: CUPTI's cudaLaunchKernel_ptsz_v7000 is
/// cudaLaunchKernel.
[[nodiscard]] std::string_view function_name(std::string_view cupti_name);

/// The kinds of API function that the findings distinguish. Their order matters.
enum class CallRole : std::uint8_t {
  /// A function that programs call in order to create the context.
  start_up,
  loading,
  /// If this or one of the next three fails, work is lost.
  kernel_launch,
  graph_launch,
  synchronize,
  copy,
  /// Allocates, pins, maps or unmaps memory. `allocates` needs this and the next five in a row.
  allocate,
  release,
  create_stream,
  destroy_stream,
  create_event,
  destroy_event,
  /// The time of this and all later ones is not explained by their role.
  other,
  begin_capture,
  end_capture,
  host_function,
  /// Asks whether a stream or an event is done.
  query,
  record_event,
  elapsed_time,
};

[[nodiscard]] CallRole role_of(std::string_view function);

[[nodiscard]] constexpr bool launches(CallRole role) {
  return role == CallRole::kernel_launch || role == CallRole::graph_launch;
}
/// Whether the function makes or destroys memory, a stream or an event.
[[nodiscard]] constexpr bool allocates(CallRole role) {
  return CallRole::allocate <= role && role <= CallRole::destroy_event;
}
/// Whether the function frees, unpins, unmaps or destroys something.
[[nodiscard]] bool undoes_allocation(std::string_view function);

// These take the name of a transfer, such as "[memcpy HtoD]".
[[nodiscard]] constexpr bool copies_from_host(std::string_view transfer) {
  return transfer.starts_with("[memcpy Hto");
}
[[nodiscard]] constexpr bool copies_to_host(std::string_view transfer) {
  return transfer.ends_with("toH]");
}

/// A query that gives this result has not failed.
inline constexpr std::uint16_t not_ready = 600;
/// Such as "cudaErrorInvalidValue (1)". The driver API uses the same numbers as the runtime API.
[[nodiscard]] std::string error_name(std::uint16_t result);

}  // namespace gputime::trace
