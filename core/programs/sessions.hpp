#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/named.hpp"

namespace gputime::programs {

/// How CUPTI is used while generated programs run. The names are in stored records.
enum class Session : std::uint8_t {
  untraced,
  brief,
  reattached,
  callbacks,
  unforced,
  deep,
  own_clock,
};

struct SessionInfo {
  Session value;
  std::string_view description;
  /// In each round of a quick run.
  int programs;
  /// How many programs run between two flushes, at most.
  int batch;
  std::string_view name = gputime::name(value);
};

inline constexpr auto sessions = std::to_array<SessionInfo>({
    {Session::untraced, "without tracing", 270, 90},
    {Session::brief, "in short sessions of CUPTI", 8, 2},
    {Session::reattached, "after CUPTI was finalized and attached again", 8, 8},
    {Session::callbacks, "in a long session with callbacks", 32, 16},
    {Session::unforced, "in a long session with unforced flushes", 24, 12},
    {Session::deep, "in a deep session with few flushes", 48, 500},
    {Session::own_clock, "while CUPTI uses the program's clock", 16, 16},
});

}  // namespace gputime::programs
