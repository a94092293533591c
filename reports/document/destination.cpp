#include "reports/document/destination.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <iostream>
#include <sstream>
#include <system_error>

#include "core/errors.hpp"
#include "core/files.hpp"

namespace gputime {
namespace {

namespace fs = std::filesystem;

void require_writable(const fs::path& path) {
  if (fs::is_directory(path)) {
    throw std::system_error(EISDIR, std::generic_category());
  }
  if (fs::exists(path) && access(path.c_str(), W_OK) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  if (!fs::is_other(path)) {
    // fs::canonical throws for a missing folder, which must not be created here.
    prepare_folder(fs::canonical(fs::weakly_canonical(fs::absolute(path)).parent_path()));
  }
}

}  // namespace

Destination::Destination(const std::string& path, const std::vector<fs::path>& inputs, int stream)
    : stream_(path.empty() ? stream : STDOUT_FILENO) {
  if (path.empty() || path == "-" || path == "/dev/stdout") {
    return;
  }
  if (path.ends_with(record_suffix)) {
    throw InputError(
        fmt::format("cannot write {}: only records may be named *{}", path, record_suffix));
  }
  path_ = path;
  try {
    require_writable(path_);
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot write {}: {}", path, error.code().message()));
  }
  for (const fs::path& input : inputs) {
    if (std::error_code ignored; fs::equivalent(input, path_, ignored)) {
      throw InputError(fmt::format("cannot write {}: it is also an input", path));
    }
  }
}

void Destination::write(const std::function<void(const Style&, std::ostream&)>& writer) const {
  if (path_.empty()) {
    const bool is_stdout = stream_ == STDOUT_FILENO;
    std::ostream& out = is_stdout ? std::cout : std::clog;
    writer(Style::for_descriptor(stream_), out);
    if (!out.flush()) {
      out.clear();
      throw std::runtime_error(
          fmt::format("cannot write to standard {}", is_stdout ? "output" : "error"));
    }
    return;
  }
  std::ostringstream content;
  // Without this, running out of memory would silently cut the report short.
  content.exceptions(std::ios::badbit);
  writer(Style{}, content);
  write_file(path_, content.view());
}

void Output::write(const Report& report) const {
  destination_.write(
      [&](const Style& style, std::ostream& out) { format_->write(report, style, out); });
}

}  // namespace gputime
