#pragma once

#include <string>

namespace gputime {

/// Returns a file's text without its byte order mark. UTF-16 with a mark, which Windows PowerShell
/// writes, is converted, and throws InputError if it is damaged. Other bytes are left as they are.
[[nodiscard]] std::string to_utf8(std::string bytes);

}  // namespace gputime
