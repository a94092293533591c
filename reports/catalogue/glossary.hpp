#pragma once

#include <string_view>

#include "reports/document/document.hpp"

namespace gputime {

/// The entry of docs/glossary.md for the term, or all entries for "glossary". Empty for any other
/// word. Case does not matter.
[[nodiscard]] Section glossary_section(std::string_view term);

}  // namespace gputime
