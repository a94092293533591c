#include "core/inputs.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <iostream>
#include <optional>
#include <set>

#include "core/files.hpp"
#include "core/record_json.hpp"

namespace gputime {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_stream_bytes = std::size_t{1} << 30U;

bool is_named_as_archive(const fs::path& path) {
  return std::ranges::any_of(
      std::array{".gz", ".tgz", ".xz", ".txz", ".zst", ".bz2", ".tar", ".zip", ".7z"},
      [&](const char* ending) { return boost::iends_with(path.native(), ending); });
}

/// Also true for the names that copying gives a record, such as `x.gputime (1).json`.
bool is_named_as_records(const fs::path& path) {
  const std::string name = path.filename();
  return boost::iends_with(name, ".jsonl") ||
         (boost::icontains(name, ".gputime") && boost::icontains(name, ".json"));
}

std::string identity(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return error ? path : real;
}

void add_stream(const fs::path& path, Inputs& inputs) {
  const std::string name = path == "-" ? "standard input" : path.string();
  try {
    std::vector<std::string> records = split_records(
        path == "-" ? read_text(std::cin, max_stream_bytes) : read_file(path, max_stream_bytes));
    for (std::size_t number = 0; std::string & text : records) {
      inputs.has_stream = inputs.has_stream || text.find('\n') == std::string::npos;
      inputs.files.emplace_back(records.size() == 1 ? name
                                                    : fmt::format("{}, record {}", name, ++number));
      inputs.piped.emplace(inputs.files.back(), std::move(text));
    }
  } catch (const InputError& error) {
    inputs.bad.push_back({name, cause_of(error)});
  }
}

/// Links to folders are followed and may form a loop, so each folder is entered only once.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the folders.
void find_records(const fs::path& folder, std::set<std::string>& entered,
                  std::vector<fs::path>& found, std::vector<BadInput>& bad) {
  if (!entered.insert(identity(folder)).second) {
    return;
  }
  std::error_code error;
  const std::set<fs::directory_entry> entries(fs::directory_iterator{folder, error}, {});
  if (error) {
    bad.push_back({folder, error.message()});
  }
  for (const fs::directory_entry& entry : entries) {
    if (entry.is_directory(error)) {
      find_records(entry, entered, found, bad);
    } else if (is_named_as_records(entry) && entry.is_other(error)) {
      // Reading a pipe could block for ever.
      bad.push_back({entry.path(), "not a regular file"});
    } else if (may_hold_records(entry)) {
      found.push_back(entry);
    } else if (!entry.path().filename().native().starts_with(draft_prefix) &&
               kind_of_file(entry) == FileKind::record) {
      bad.push_back(
          {entry.path(), "holds a record: name it *.gputime.json, or *.jsonl for several"});
    }
  }
}

/// Unlike std::thread::hardware_concurrency, this counts only the cores of a batch job.
std::size_t usable_cores() {
  cpu_set_t cores{};
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

bool may_hold_records(const fs::path& path) {
  return is_named_as_records(path) || is_named_as_archive(path);
}

Inputs gather_records(const std::vector<std::string>& paths) {
  Inputs inputs;
  std::vector<fs::path> found;
  for (const std::string& path : paths) {
    if (std::error_code ignored; path == "-" || !fs::is_directory(path, ignored)) {
      found.emplace_back(path);
      continue;
    }
    inputs.has_folder = true;
    const std::size_t before = found.size() + inputs.bad.size();
    std::set<std::string> entered;
    find_records(path, entered, found, inputs.bad);
    if (found.size() + inputs.bad.size() == before) {
      inputs.bad.push_back({path, fmt::format("the folder has no *{} file", record_suffix)});
    }
  }
  for (std::set<std::string> seen; const fs::path& path : found) {
    if (!seen.insert(identity(path)).second) {
      continue;
    }
    if (is_named_as_archive(path)) {
      inputs.bad.push_back({path, "is packed and may hold records: unpack it, or move it away"});
    } else if (boost::iends_with(path.native(), ".json")) {
      inputs.files.push_back(path);
    } else {
      add_stream(path, inputs);
    }
  }
  return inputs;
}

std::vector<BadInput> load_each(const Inputs& inputs, const RecordVisitor& visit) {
  std::vector<std::optional<std::string>> causes(inputs.files.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < causes.size(); index = next++) {
      try {
        const auto piped = inputs.piped.find(inputs.files[index]);
        visit(index, piped == inputs.piped.end() ? load_record(inputs.files[index])
                                                 : parse_record(piped->second));
      } catch (const InputError& error) {
        causes[index] = cause_of(error);
      }
    }
  };
  std::vector<std::future<void>> loaders;
  while (loaders.size() < std::min(usable_cores(), causes.size())) {
    loaders.push_back(std::async(std::launch::async, work));
  }
  std::ranges::for_each(loaders, &std::future<void>::get);

  std::vector<BadInput> bad = inputs.bad;
  for (std::size_t index = 0; index < causes.size(); ++index) {
    if (const auto& cause = causes[index]) {
      bad.push_back({inputs.files[index], *cause});
    }
  }
  return bad;
}

std::string describe(const BadInput& input) { return input.path + ": " + input.cause; }

}  // namespace gputime
