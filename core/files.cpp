#include "core/files.hpp"

#include <fmt/format.h>
#include <iconv.h>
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

std::string from_utf16(std::string bytes) {
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  check_errno(reinterpret_cast<std::intptr_t>(converter) != -1);
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0) {
    throw InputError("is not valid UTF-16 text: save the file as UTF-8");
  }
  return {text.data(), to};
}

void require_size(std::size_t bytes, std::size_t max_bytes) {
  if (bytes > max_bytes) {
    throw InputError(fmt::format("is larger than the limit of {} MiB", max_bytes >> 20));
  }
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
  const fs::path draft = path.parent_path() / fmt::format("{}{}.tmp", draft_prefix, random_tag());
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

std::string cause_of(const InputError& error) {
  const auto* const of_file = dynamic_cast<const FileError*>(&error);
  return of_file == nullptr ? error.what() : of_file->cause;
}

std::string read_text(std::istream& stream, std::size_t max_bytes) {
  std::string bytes;
  for (std::array<char, 65536> block{}; stream.read(block.data(), block.size()).gcount() > 0;) {
    require_size(bytes.append(block.data(), stream.gcount()).size(), max_bytes);
  }
  check_errno(!stream.bad());
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return from_utf16(std::move(bytes));
  }
  bytes.erase(0, bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  return bytes;
}

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  try {
    require_size(fs::is_other(path) ? 0 : fs::file_size(path), max_bytes);
    std::ifstream file{path};
    check_errno(file.is_open());
    return read_text(file, max_bytes);
  } catch (const InputError& error) {
    throw FileError(path, error.what());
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

FileKind kind_of_file(const fs::path& path) {
  // A record's small keys stand before or after its measurements, so its two ends hold its format.
  constexpr std::streamsize end_size = 8192;
  std::string head(2 * end_size, '\0');
  if (std::error_code ignored; fs::is_regular_file(path, ignored)) {
    std::ifstream{path}
        .read(head.data(), end_size)
        .seekg(-end_size, std::ios::end)
        .read(&head[end_size], end_size);
  }
  if (head.starts_with("#!") || head.starts_with("\177ELF")) {
    return FileKind::program;
  }
  if (head.starts_with("\x1F\x8B")) {
    return FileKind::packed;
  }
  // This leaves the same text of every encoding that `read_text` takes.
  std::erase_if(head, [](unsigned char byte) { return std::isgraph(byte) == 0; });
  if (head.starts_with('{') && head.find(R"("format":"gputime.record")") != std::string::npos) {
    return FileKind::record;
  }
  const auto has = [&](const char* text) { return head.find(text) != std::string::npos; };
  const bool is_profile =
      head.starts_with('{') && (has(R"("deviceProperties":)") || has(R"("traceName":)") ||
                                has(R"("cat":"cpu_op")") || has(R"("cat":"cuda_runtime")"));
  return is_profile || head.starts_with("gputime.trace") ? FileKind::trace : FileKind::other;
}

bool is_stream(const fs::path& path) {
  const bool of_system = path.native().starts_with("/dev/") || path.native().starts_with("/proc/");
  return fs::is_other(path) || (of_system && fs::is_symlink(path));
}

void write_file(const fs::path& path, std::string_view content) {
  try {
    if (is_stream(path)) {
      write_all(open_stream(path, "ae").get(), content);
    } else {
      replace_file(fs::weakly_canonical(path), content);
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
