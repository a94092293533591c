#pragma once

#include <string>
#include <string_view>

/// Text from a record or a policy stays text, on one line, wherever it is put.
namespace gputime {

/// Puts `?` for control characters, direction overrides and bytes that are not UTF-8, so that text
/// from a file cannot steer a terminal. The other escapes start from this.
[[nodiscard]] std::string printable(std::string_view text);

/// For HTML and XML, between tags or in a quoted attribute.
[[nodiscard]] std::string escape_markup(std::string_view text);

/// For GitHub's Markdown, in a paragraph, a list or a table.
[[nodiscard]] std::string escape_markdown(std::string_view text);

/// One field. What a spreadsheet would take for a formula gets an apostrophe in front.
[[nodiscard]] std::string escape_csv(std::string_view text);

}  // namespace gputime
