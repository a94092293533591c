#include "reports/document/terminal.hpp"

#include <fmt/color.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "core/environment.hpp"

namespace gputime {
namespace {

std::string styled(const Style& style, fmt::text_style look, std::string_view text) {
  return fmt::format(style.colour ? look : fmt::text_style{}, "{}", text);
}

}  // namespace

Style Style::for_descriptor(int descriptor) {
  return {isatty(descriptor) != 0 && variable_or("NO_COLOR").empty() &&
          variable_or("TERM") != "dumb"};
}

std::string Style::bold(std::string_view text) const {
  return styled(*this, fmt::emphasis::bold, text);
}

std::string Style::paint(Tone tone, std::string_view text) const {
  using enum fmt::terminal_color;
  switch (tone) {
    case Tone::good:
      return styled(*this, fmt::fg(green), text);
    case Tone::doubtful:
      return styled(*this, fmt::fg(yellow), text);
    case Tone::bad:
      return styled(*this, fmt::fg(red), text);
    case Tone::faint:
      return styled(*this, fmt::emphasis::faint, text);
    case Tone::plain:
    case Tone::code:
      break;
  }
  return std::string{text};
}

std::size_t width_of(std::string_view text) {
  std::string plain{text};
  for (std::size_t code = 0; (code = plain.find('\x1b', code)) != std::string::npos;) {
    plain.erase(code, std::min(plain.find('m', code), plain.size()) - code + 1);
  }
  // {fmt} pads by columns and knows the wide characters, so its padding gives the width.
  const std::size_t padding = fmt::format("{:{}}", plain, plain.size()).size() - plain.size();
  return plain.size() - padding;
}

}  // namespace gputime
