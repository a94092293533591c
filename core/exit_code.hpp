#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace gputime {

enum class ExitCode : unsigned char {
  pass = 0,
  violation = 1,
  bad_input = 2,
  inconclusive = 3,
  unfinished = 4,
};

/// Where several codes apply, the one with the lowest rank wins. Bad input ranks first, because
/// every other result is then incomplete.
[[nodiscard]] constexpr std::size_t rank(ExitCode code) {
  constexpr std::array order{ExitCode::bad_input, ExitCode::violation, ExitCode::unfinished,
                             ExitCode::inconclusive, ExitCode::pass};
  return std::ranges::find(order, code) - order.begin();
}

[[nodiscard]] constexpr ExitCode worse(ExitCode first, ExitCode second) {
  return rank(first) <= rank(second) ? first : second;
}

}  // namespace gputime
