#pragma once

#include <string>
#include <string_view>

#include "reports/document/document.hpp"
#include "reports/document/escape.hpp"

namespace gputime {

/// Colours, or plain text.
struct Style {
  bool colour = false;

  /// Colour only on a terminal, and never under NO_COLOR.
  [[nodiscard]] static Style for_descriptor(int descriptor);

  [[nodiscard]] std::string bold(std::string_view text) const;
  [[nodiscard]] std::string paint(Tone tone, std::string_view text) const;
};

}  // namespace gputime
