#include "reports/document/progress_line.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "reports/document/escape.hpp"

namespace gputime {

constexpr std::string_view clear_line = "\r\x1b[K";

ProgressLine::ProgressLine(std::string_view subject, bool logged)
    : subject_(printable(subject)), logged_(logged), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() { std::cerr << (on_terminal_ ? clear_line : ""); }

void ProgressLine::show(std::string_view step, int done, int total) {
  const int percent = 100 * done / std::max(total, 1);
  if (on_terminal_) {
    std::cerr << fmt::format("{}{:.40}  {:>3}%  {:.60}", clear_line, subject_, percent, step);
  } else if (logged_ && percent >= next_percent_) {
    std::cerr << fmt::format("gputime: {}, {}%\n", subject_, percent);
    next_percent_ += 25;
  }
}

}  // namespace gputime
