#include "record/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <random>
#include <system_error>

#include "record/errors.hpp"
#include "record/record_json.hpp"

namespace gputime {
namespace {

namespace fs = std::filesystem;

std::string random_tag() { return fmt::format("{:08x}", std::random_device{}()); }

std::string safe_name(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
  return text;
}

/// Throws for the errno of a call that failed.
void require(bool succeeded) {
  if (!succeeded) {
    throw std::system_error(errno, std::generic_category());
  }
}

class File {
 public:
  File(const fs::path& path, int flags) : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
    require(descriptor_ >= 0);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// To the end, or until there is more than `max_bytes`.
  [[nodiscard]] std::string read_up_to(std::size_t max_bytes) const {
    std::string content;
    std::array<char, 65536> block{};
    for (ssize_t count = -1; count != 0 && content.size() <= max_bytes;) {
      count = read(descriptor_, block.data(), block.size());
      require(count >= 0 || errno == EINTR);
      content.append(block.data(), std::max<ssize_t>(count, 0));
    }
    return content;
  }

  void write_all(std::string_view content) const {
    while (!content.empty()) {
      const ssize_t count = write(descriptor_, content.data(), content.size());
      require(count >= 0 || errno == EINTR);
      content.remove_prefix(std::max<ssize_t>(count, 0));
    }
  }

 private:
  int descriptor_;
};

std::string read_checked(const fs::path& path, std::size_t max_bytes) {
  const fs::file_status status = fs::status(path);
  if (fs::is_directory(status)) {
    throw InputError("is a folder, not a file");
  }
  if (fs::is_other(status) && !fs::is_fifo(status)) {
    throw InputError("is a device or a socket, not a file");
  }
  // Opening a pipe would wait for a writer. Reading may wait, once there is one.
  const File file(path, O_RDONLY | O_NONBLOCK);
  require(fcntl(file.descriptor(), F_SETFL, 0) == 0);
  const bool known_large = fs::is_regular_file(status) && fs::file_size(path) > max_bytes;
  std::string content = known_large ? "" : file.read_up_to(max_bytes);
  if (known_large || content.size() > max_bytes) {
    throw InputError(fmt::format("is larger than the limit of {} MiB", max_bytes >> 20));
  }
  if (content.empty() && fs::is_fifo(status)) {
    throw InputError("is a pipe with nothing in it");
  }
  return content;
}

/// Follows links, even to a file that is yet to be made. Stops at one such as /proc/self/fd/1,
/// which stands for an open stream and not for a name.
fs::path link_target(fs::path path) {
  constexpr int most_links = 40;
  for (int links = 0; fs::is_symlink(path); ++links) {
    const fs::path folder = fs::canonical(fs::absolute(path).parent_path());
    if (folder.native().starts_with("/proc/")) {
      break;
    }
    if (links == most_links) {
      throw std::system_error(ELOOP, std::generic_category());
    }
    path = folder / fs::read_symlink(path);
  }
  return path;
}

void replace_file(const fs::path& path, std::string_view content) {
  const fs::path draft = path.parent_path() / fmt::format(".gputime-{}.tmp", random_tag());
  const File file(draft, O_WRONLY | O_CREAT | O_EXCL);
  try {
    if (fs::is_regular_file(path)) {
      std::error_code unsupported;
      fs::permissions(draft, fs::status(path).permissions(), unsupported);
    }
    file.write_all(content);
    require(fsync(file.descriptor()) == 0);
    fs::rename(draft, path);
  } catch (const std::system_error&) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  try {
    return read_checked(path, max_bytes);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.code().message()));
  }
}

Record load_record(const fs::path& path) {
  const std::string text = read_file(path);
  try {
    return parse_record(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

void write_file(const fs::path& path, std::string_view content) {
  try {
    const fs::path target = link_target(path);
    if (fs::is_symlink(target) || fs::is_other(target)) {
      File(target, O_WRONLY | O_APPEND).write_all(content);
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
