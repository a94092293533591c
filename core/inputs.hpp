#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/record.hpp"

namespace gputime {

/// A file or folder that could not be used. Any of these makes the exit code `bad_input`.
struct BadInput {
  std::string path;
  std::string cause;
};

struct Inputs {
  /// In the order given, with the files of a folder sorted by name. Each file appears once.
  std::vector<std::filesystem::path> files;
  std::vector<BadInput> bad;
  bool has_folder = false;
  /// Whether a record came as a line of `run --out -`, which should be followed by the run's
  /// others.
  bool has_stream = false;
  /// The text of each of the `files` that is one record of a stream.
  std::map<std::filesystem::path, std::string> piped;
};

/// Whether the name is that of a record, of JSON Lines or of an archive.
[[nodiscard]] bool may_hold_records(const std::filesystem::path& path);

/// A file named *.json is one record. Any other file, and `-` for standard input, is a stream of
/// records. Folders are searched at any depth, by name. A folder without a record is bad input, and
/// so is an archive.
[[nodiscard]] Inputs gather_records(const std::vector<std::string>& paths);

using RecordVisitor = std::function<void(std::size_t index, Record record)>;

/// Loads the files on all cores and hands each to `visit`, so that each core holds only one
/// record. `visit` runs on several threads at once. Returns `inputs.bad`, then the files for which
/// loading or `visit` threw InputError. Other exceptions are passed on.
[[nodiscard]] std::vector<BadInput> load_each(const Inputs& inputs, const RecordVisitor& visit);

/// "path: cause"
[[nodiscard]] std::string describe(const BadInput& input);

}  // namespace gputime
