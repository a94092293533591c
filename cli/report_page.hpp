#pragma once

#include <sstream>
#include <string>

#include "core/files.hpp"
#include "reports/document/formats.hpp"

/// The HTML page that a measuring command keeps beside its records.
namespace gputime::cli {

/// The page is named after a record, since records' names are unique.
[[nodiscard]] inline std::string page_path_of(const std::string& record_path) {
  return record_path.substr(0, record_path.size() - record_suffix.size()) + ".html";
}

/// Throws std::system_error.
inline void write_page(const Report& report, const std::string& path) {
  std::ostringstream page;
  write_html(report, {}, page);
  write_file(path, page.view());
}

}  // namespace gputime::cli
