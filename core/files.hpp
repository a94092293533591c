#pragma once

#include <cstdint>
#include <filesystem>
#include <istream>
#include <string>
#include <string_view>
#include <utility>

#include "core/errors.hpp"
#include "core/record.hpp"

namespace gputime {

inline constexpr std::string_view record_suffix = ".gputime.json";
/// The name of a file that `write_file` has not finished starts with this.
inline constexpr std::string_view draft_prefix = ".gputime-";
/// A quick record has under 400 kB, and a full one a few megabytes.
inline constexpr std::size_t max_record_bytes = std::size_t{32} << 20;

/// An input file that cannot be used. The message is "path: cause".
struct FileError : InputError {
  FileError(const std::filesystem::path& path, std::string reason)
      : InputError(path.string() + ": " + reason), cause(std::move(reason)) {}

  std::string cause;
};

/// The message without the path, if it has one.
[[nodiscard]] std::string cause_of(const InputError& error);

/// Returns UTF-8 without a byte order mark. UTF-16 with a mark, which Windows PowerShell writes, is
/// converted. Throws InputError, which for a path is a FileError.
[[nodiscard]] std::string read_text(std::istream& stream, std::size_t max_bytes);
[[nodiscard]] std::string read_file(const std::filesystem::path& path,
                                    std::size_t max_bytes = max_record_bytes);
/// Throws FileError.
[[nodiscard]] Record load_record(const std::filesystem::path& path);

enum class FileKind : std::uint8_t { other, record, trace, program, packed };

/// The format that a regular file's first bytes show. A pipe is `other`, as it can be read only
/// once. A profile from PyTorch is a `trace`, and any file that gzip wrote is `packed`.
[[nodiscard]] FileKind kind_of_file(const std::filesystem::path& path);

/// Whether the path is a device, a pipe, or an open descriptor such as /dev/stdout.
[[nodiscard]] bool is_stream(const std::filesystem::path& path);

/// Replaces the file whole or not at all, follows links and keeps its permissions. A stream is
/// written in place. Throws std::system_error.
void write_file(const std::filesystem::path& path, std::string_view content);

/// Creates the folder and writes a trial file in it, so that a bad folder is found before a long
/// run. Throws InputError.
void prepare_folder(const std::filesystem::path& folder);

/// The HTML page beside a record is named after it, since records' names are unique.
[[nodiscard]] inline std::string page_path_of(const std::string& record_path) {
  return record_path.substr(0, record_path.size() - record_suffix.size()) + ".html";
}

/// Saves under a name that no other host, GPU or run has, and returns the path.
std::filesystem::path save_record(const Record& record, const std::filesystem::path& folder);

}  // namespace gputime
