#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "core/errors.hpp"
#include "core/record.hpp"

namespace gputime {

inline constexpr std::string_view record_suffix = ".gputime.json";
/// A quick record has under 400 kB, and a full one a few megabytes.
inline constexpr std::size_t max_record_bytes = std::size_t{32} << 20;

/// An input file that cannot be used. The message is "path: cause".
struct FileError : InputError {
  FileError(std::filesystem::path file, std::string reason)
      : InputError(file.string() + ": " + reason),
        path(std::move(file)),
        cause(std::move(reason)) {}

  std::filesystem::path path;
  std::string cause;
};

/// Reads a file or a pipe. A pipe that has no writer reads as empty. Throws FileError.
[[nodiscard]] std::string read_file(const std::filesystem::path& path,
                                    std::size_t max_bytes = max_record_bytes);
/// Throws FileError.
[[nodiscard]] Record load_record(const std::filesystem::path& path);

/// Replaces the file whole or not at all, follows links and keeps its permissions. A device or a
/// pipe, such as /dev/stdout, is written in place. Throws std::system_error.
void write_file(const std::filesystem::path& path, std::string_view content);

/// Creates the folder and writes a trial file in it, so that a bad folder is found before a long
/// run. Throws InputError.
void prepare_folder(const std::filesystem::path& folder);

/// Saves under a name that no other host, GPU or run has, and returns the path.
std::filesystem::path save_record(const Record& record, const std::filesystem::path& folder);

}  // namespace gputime
