#include "core/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <memory>
#include <random>
#include <system_error>

#include "core/record_json.hpp"

namespace gputime {
namespace {

namespace fs = std::filesystem;

std::string random_tag() { return fmt::format("{:08x}", std::random_device{}()); }

std::string safe_name(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
  return text;
}

void check_errno(bool succeeded) {
  if (!succeeded) {
    throw std::system_error(errno, std::generic_category());
  }
}

/// Follows links, even to a file that does not exist yet. Stops at a link such as /proc/self/fd/1,
/// which refers to an open stream.
fs::path link_target(fs::path path) {
  // fs::is_other throws if the links form a loop.
  while (!fs::is_other(path) && fs::is_symlink(path)) {
    const fs::path folder = fs::canonical(fs::absolute(path).parent_path());
    if (folder.native().starts_with("/proc/")) {
      break;
    }
    path = folder / fs::read_symlink(path);
  }
  return path;
}

/// Uses stdio, because std::ofstream has no descriptor for fsync.
auto open_stream(const fs::path& path, const char* mode) {
  const auto close = [](std::FILE* stream) { static_cast<void>(std::fclose(stream)); };
  std::unique_ptr<std::FILE, decltype(close)> file{std::fopen(path.c_str(), mode), close};
  check_errno(file != nullptr);
  return file;
}

void write_all(std::FILE* file, std::string_view content) {
  check_errno(content.empty() || std::fwrite(content.data(), content.size(), 1, file) == 1);
  check_errno(std::fflush(file) == 0);
}

void replace_file(const fs::path& path, std::string_view content) {
  const fs::path draft = path.parent_path() / fmt::format(".gputime-{}.tmp", random_tag());
  const auto file = open_stream(draft, "wxe");
  std::error_code ignored;
  try {
    if (fs::is_regular_file(path)) {
      fs::permissions(draft, fs::status(path).permissions(), ignored);
    }
    write_all(file.get(), content);
    check_errno(fsync(fileno(file.get())) == 0);
    fs::rename(draft, path);
  } catch (const std::system_error&) {
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  const auto require_within_limit = [&](std::size_t bytes) {
    if (bytes > max_bytes) {
      throw FileError(path, fmt::format("is larger than the limit of {} MiB", max_bytes >> 20));
    }
  };
  try {
    // Opening a pipe waits until it has a writer. To avoid the wait, be a writer for a moment.
    std::fstream writer;
    if (fs::is_fifo(path)) {
      writer.open(path);
    } else if (fs::is_other(path)) {
      throw FileError(path, "is a device or a socket, not a file");
    } else {
      require_within_limit(fs::file_size(path));
    }
    std::ifstream file{path};
    check_errno(file.is_open());
    writer.close();
    file.exceptions(std::ios::badbit);
    std::string content;
    for (std::array<char, 65536> block{}; file.read(block.data(), block.size()).gcount() > 0;) {
      require_within_limit(content.append(block.data(), file.gcount()).size());
    }
    return content;
  } catch (const std::system_error& error) {
    throw FileError(path, error.code().message());
  }
}

Record load_record(const fs::path& path) {
  const std::string text = read_file(path);
  try {
    return parse_record(text);
  } catch (const InputError& error) {
    throw FileError(path, error.what());
  }
}

void write_file(const fs::path& path, std::string_view content) {
  try {
    const fs::path target = link_target(path);
    if (fs::is_symlink(target) || fs::is_other(target)) {
      write_all(open_stream(target, "ae").get(), content);
    } else {
      replace_file(target, content);
    }
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot write " + path.string());
  }
}

void prepare_folder(const fs::path& folder) {
  try {
    fs::create_directories(folder);
    const fs::path trial = folder / (".trial-" + random_tag());
    write_file(trial, "gputime");
    fs::remove(trial);
  } catch (const std::system_error& error) {
    throw InputError(
        fmt::format("cannot write to {}: {}", folder.string(), error.code().message()));
  }
}

fs::path save_record(const Record& record, const fs::path& folder) {
  std::string moment = record.started;
  std::erase_if(moment, [](char letter) { return letter == '-' || letter == ':'; });
  fs::path path = folder / fmt::format("{}-gpu{}-{}-{}{}", safe_name(record.host.name),
                                       record.gpu.index, moment, random_tag(), record_suffix);
  write_file(path, serialise(record));
  return path;
}

}  // namespace gputime
