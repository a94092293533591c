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
  /// The files that were split into records, and the text of each of the `files` that came of it.
  std::vector<std::filesystem::path> streams;
  std::map<std::filesystem::path, std::string> piped;

  /// All that is read, and so must not be written over.
  [[nodiscard]] std::vector<std::filesystem::path> sources() const;
};

/// Takes files as they are, `-` as the records on standard input, and from folders every record at
/// any depth. A folder without one is bad input.
[[nodiscard]] Inputs gather_records(const std::vector<std::string>& paths);

using RecordVisitor = std::function<void(std::size_t index, Record record)>;

/// Loads the files on all cores and hands each to `visit`, so that each core holds only one
/// record. `visit` runs on several threads at once. Returns `inputs.bad`, then the files for which
/// loading or `visit` threw InputError. Other exceptions are passed on.
[[nodiscard]] std::vector<BadInput> load_each(const Inputs& inputs, const RecordVisitor& visit);

/// "path: cause"
[[nodiscard]] std::string describe(const BadInput& input);

}  // namespace gputime
