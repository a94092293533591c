#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "judge/verdict.hpp"
#include "reports/document/escape.hpp"

namespace gputime {

/// Colours, or plain text.
struct Style {
  bool colour = false;

  /// Colour only on a terminal, and never under NO_COLOR.
  [[nodiscard]] static Style for_descriptor(int descriptor);

  [[nodiscard]] std::string bold(std::string_view text) const;
  [[nodiscard]] std::string faint(std::string_view text) const;
  [[nodiscard]] std::string as(Verdict verdict, std::string_view text) const;
};

/// Columns that line up. Cells may be styled.
class TextTable {
 public:
  /// `alignment` has one letter for each column: `l` for left or `r` for right.
  explicit TextTable(std::string alignment) : alignment_(std::move(alignment)) {}

  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }
  [[nodiscard]] std::string render(std::string_view indent = "") const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

/// "label  text", with the text wrapped to 100 columns and indented to line up after the label.
[[nodiscard]] std::string labelled(std::string_view label, std::string_view text);

}  // namespace gputime
