#pragma once

#include <string>
#include <string_view>

namespace gputime {

/// Shows progress on standard error. On a terminal it is one line, which is rewritten and at last
/// erased.
class ProgressLine {
 public:
  /// If standard error is not a terminal, `logged` asks for a line at each quarter.
  ProgressLine(std::string_view subject, bool logged);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(std::string_view step, int done, int total);

 private:
  std::string subject_;
  bool logged_;
  bool on_terminal_;
  int next_percent_ = 0;
};

}  // namespace gputime
