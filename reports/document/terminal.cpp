#include "reports/document/terminal.hpp"

#include <fmt/color.h>
#include <fmt/format.h>
#include <unistd.h>

#include <map>

#include "core/environment.hpp"

namespace gputime {

Style Style::for_descriptor(int descriptor) {
  return {isatty(descriptor) != 0 && variable_or("NO_COLOR").empty() &&
          variable_or("TERM") != "dumb"};
}

std::string Style::bold(std::string_view text) const {
  return colour ? fmt::format(fmt::emphasis::bold, "{}", text) : std::string{text};
}

std::string Style::paint(Tone tone, std::string_view text) const {
  using enum fmt::terminal_color;
  static const std::map<Tone, fmt::text_style> looks{{Tone::good, fmt::fg(green)},
                                                     {Tone::doubtful, fmt::fg(yellow)},
                                                     {Tone::bad, fmt::fg(red)},
                                                     {Tone::faint, fmt::emphasis::faint}};
  return colour && looks.contains(tone) ? fmt::format(looks.at(tone), "{}", text)
                                        : std::string{text};
}

}  // namespace gputime
