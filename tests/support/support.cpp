#include "tests/support/support.hpp"

#include <algorithm>

#include "core/files.hpp"
#include "harness/system/child.hpp"

namespace gputime::test {

namespace fs = std::filesystem;

fs::path source_path(const fs::path& relative) { return GPUTIME_SOURCE_DIR / relative; }

fs::path built_program(std::string_view name) {
  return fs::read_symlink("/proc/self/exe").parent_path() / name;
}

std::vector<fs::path> recordings(std::string_view kind) {
  std::vector<fs::path> paths;
  for (const auto& entry : fs::directory_iterator(source_path("ctest/recordings") / kind)) {
    paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

fs::path healthy_path() { return source_path("ctest/recordings/healthy/quick-1.gputime.json"); }

fs::path blocking_path() {
  return source_path("ctest/recordings/faulty/cuda-launch-blocking.gputime.json");
}

const Record& healthy_record() {
  static const Record record = load_record(healthy_path());
  return record;
}

std::string Scratch::write(const std::string& name, std::string_view content) const {
  const fs::path file = path() / name;
  fs::create_directories(file.parent_path());
  write_file(file, content);
  return file;
}

Finished run_program(const fs::path& program, const std::vector<std::string>& arguments,
                     const Environment& environment) {
  Child child(program, arguments, environment);
  Finished finished;
  const Deadline deadline = std::chrono::steady_clock::now() + std::chrono::seconds{110};
  while (const auto line = child.read_line(deadline)) {
    finished.output += *line + '\n';
  }
  finished.code = child.exit_status().value_or(-1);
  return finished;
}

Finished run_gputime(const std::vector<std::string>& arguments, const Environment& environment) {
  return run_program(built_program("gputime"), arguments, environment);
}

}  // namespace gputime::test
