#include "core/inputs.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <fstream>
#include <future>
#include <iostream>
#include <optional>
#include <set>
#include <sstream>

#include "core/encoding.hpp"
#include "core/files.hpp"
#include "core/record_json.hpp"

namespace gputime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view record_mark = R"("gputime.record")";

/// Enough to hold the format's name, in whichever order a record's keys are.
std::string head_of(const fs::path& path) {
  std::string head(512, '\0');
  std::ifstream{path}.read(head.data(), std::ssize(head));
  // That also makes UTF-16 readable enough.
  std::erase(head, '\0');
  return head;
}

/// Also true for a record that was copied, renamed or packed, which must not be passed over.
bool looks_like_record(const fs::directory_entry& entry) {
  const std::string name = boost::to_lower_copy(entry.path().filename().string());
  if (name.ends_with(record_suffix)) {
    return true;
  }
  // A run that is still writing has such a draft.
  if (std::error_code ignored; !entry.is_regular_file(ignored) || name.starts_with(".gputime-")) {
    return false;
  }
  const auto has = [&](const std::string& part) { return name.find(part) != std::string::npos; };
  const auto is_packed = [&](const char* ending) { return name.ends_with(ending); };
  if ((has(".gputime") && has(".json")) ||
      ((has(".gputime") || has(".json")) &&
       std::ranges::any_of(std::array{".gz", ".xz", ".zst", ".bz2", ".zip"}, is_packed))) {
    return true;
  }
  const std::string head = head_of(entry);
  // A byte order mark has up to three bytes.
  return head.find('{') <= 3 && head.find(record_mark) != std::string::npos;
}

std::string first_line_of(const fs::path& path) {
  const std::string head = head_of(path);
  return head.substr(0, head.find('\n'));
}

bool is_line_of_record(std::string_view line) {
  return line.starts_with('{') && line.find(record_mark) != std::string::npos;
}

/// A record is on one line, or starts with a brace on a line of its own. Other lines that stand
/// together count as one record, which is then refused.
std::vector<std::string> split_records(std::string text) {
  std::vector<std::string> records;
  std::istringstream lines{std::move(text)};
  bool open = false;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t last = line.find_last_not_of(" \t\r");
    if (last == std::string::npos && !open) {
      continue;
    }
    const bool starts = !open || is_line_of_record(line) || (last == 0 && line[0] == '{');
    (starts ? records.emplace_back() : records.back()) += line + '\n';
    open = !is_line_of_record(line) || line[last] != '}';
  }
  return records;
}

std::string read_standard_input() {
  constexpr std::size_t max_bytes = std::size_t{1} << 30U;
  std::string text;
  for (std::array<char, 65536> block{}; std::cin.read(block.data(), block.size()).gcount() > 0;) {
    if (text.append(block.data(), std::cin.gcount()).size() > max_bytes) {
      throw InputError("is larger than the limit of 1 GiB; save the records in a folder");
    }
  }
  return to_utf8(std::move(text));
}

class Gatherer {
 public:
  void add(const fs::path& path) {
    if (path == "-") {
      if (files_.insert(path).second) {
        add_stream("standard input", read_standard_input);
      }
      return;
    }
    std::error_code ignored;
    const bool is_folder = fs::is_directory(path, ignored);
    inputs_.has_folder = inputs_.has_folder || is_folder;
    if (!is_folder) {
      // A missing or unreadable file is reported when it is loaded.
      add_file(path);
    } else if (!add_folder(path)) {
      inputs_.bad.push_back({path, fmt::format("the folder has no *{} file", record_suffix)});
    }
  }

  [[nodiscard]] Inputs take() { return std::move(inputs_); }

 private:
  static std::string identity(const fs::path& path) {
    std::error_code error;
    const fs::path real = fs::canonical(path, error);
    return error ? path : real;
  }

  /// For text that may hold several records.
  void add_stream(const std::string& name, const auto& read) {
    try {
      std::vector<std::string> records = split_records(read());
      if (records.empty()) {
        throw InputError("is empty");
      }
      for (std::size_t number = 0; std::string & text : records) {
        inputs_.has_stream = inputs_.has_stream || text.find('\n') + 1 == text.size();
        inputs_.files.emplace_back(
            records.size() == 1 ? name : fmt::format("{}, record {}", name, ++number));
        inputs_.piped.emplace(inputs_.files.back(), std::move(text));
      }
      inputs_.streams.emplace_back(name);
    } catch (const FileError& error) {
      inputs_.bad.push_back({name, error.cause});
    } catch (const InputError& error) {
      inputs_.bad.push_back({name, error.what()});
    }
  }

  void add_file(const fs::path& path) {
    if (!files_.insert(identity(path)).second) {
      return;
    }
    std::error_code ignored;
    // What `run --out -` printed may be saved under any other name.
    if (path.extension() != ".json" && fs::is_regular_file(path, ignored) &&
        is_line_of_record(first_line_of(path))) {
      add_stream(path, [&] { return to_utf8(read_file(path)); });
    } else {
      inputs_.files.push_back(path);
    }
  }

  std::vector<fs::directory_entry> entries_of(const fs::path& folder) {
    try {
      std::vector<fs::directory_entry> entries(fs::directory_iterator{folder}, {});
      std::ranges::sort(entries);
      return entries;
    } catch (const fs::filesystem_error& error) {
      inputs_.bad.push_back({folder, error.code().message()});
      return {};
    }
  }

  /// Returns whether the folder holds any record or bad input.
  bool add_folder(const fs::path& top) {
    const std::size_t bad_before = inputs_.bad.size();
    bool found = false;
    // Links to folders are followed and may form a loop, so each folder is entered only once.
    std::set<std::string> entered{identity(top)};
    std::vector<fs::path> folders{top};
    for (std::size_t next = 0; next < folders.size(); ++next) {
      for (const fs::directory_entry& entry : entries_of(folders[next])) {
        std::error_code ignored;
        const bool named_as_record = looks_like_record(entry);
        if (named_as_record && entry.is_other(ignored)) {
          // Reading a pipe could block for ever.
          inputs_.bad.push_back({entry.path(), "not a regular file"});
        } else if (named_as_record) {
          add_file(entry);
          found = true;
        } else if (entry.is_directory(ignored) && entered.insert(identity(entry)).second) {
          folders.push_back(entry);
        }
      }
    }
    return found || inputs_.bad.size() > bad_before;
  }

  Inputs inputs_;
  std::set<std::string> files_;
};

/// Unlike std::thread::hardware_concurrency, this counts only the cores of a batch job.
std::size_t usable_cores() {
  cpu_set_t cores{};
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

std::vector<std::filesystem::path> Inputs::sources() const {
  std::vector<std::filesystem::path> all = files;
  all.insert(all.end(), streams.begin(), streams.end());
  return all;
}

Inputs gather_records(const std::vector<std::string>& paths) {
  Gatherer gatherer;
  for (const std::string& path : paths) {
    gatherer.add(path);
  }
  return gatherer.take();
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
      } catch (const FileError& error) {
        causes[index] = error.cause;
      } catch (const InputError& error) {
        causes[index] = error.what();
      }
    }
  };
  // This thread only waits. Listing a large folder leaves its arena of malloc full of holes, and
  // records that are scattered over them take twice as long.
  std::vector<std::future<void>> loaders;
  while (loaders.size() < std::min(usable_cores(), causes.size())) {
    loaders.push_back(std::async(std::launch::async, work));
  }
  for (std::future<void>& loader : loaders) {
    loader.get();
  }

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
