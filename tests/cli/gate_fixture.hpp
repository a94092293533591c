#pragma once

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "core/record_json.hpp"
#include "tests/judge/synthetic_runs.hpp"
#include "tests/support/stand_in.hpp"

/// Folders of altered records, and `report` and `compare` on them.
namespace gputime::test {

inline Record at(Record record, const std::string& started, const std::string& driver = "") {
  record.started = started;
  record.software.driver = driver.empty() ? record.software.driver : driver;
  record.software.libcuda = record.software.driver;
  return record;
}

inline Record selecting(Record record, const char* pattern) {
  record.selection = {pattern};
  std::erase_if(record.measurements,
                [](const Measurement& each) { return each.experiment.starts_with("timing/"); });
  return record;
}

inline Record recorded(const std::string& fault) {
  return load_record(source_path("ctest/recordings/faulty/" + fault + ".gputime.json"));
}

class Gate : public testing::Test {
 protected:
  std::string put(const std::string& side, const Record& record) {
    return scratch_.write(fmt::format("{}/{}.gputime.json", side, count_++), serialise(record));
  }
  std::string write(const std::string& name, std::string_view content) {
    return scratch_.write(name, content);
  }
  [[nodiscard]] std::string path(const char* side) const { return scratch_.path() / side; }
  [[nodiscard]] Finished judged(std::vector<std::string> words,
                                const std::string& rules = "") const {
    words.insert(words.end(),
                 {"--policy", scratch_.write("policy.yaml", "format_version: 1\n" + rules)});
    return run_gputime(words);
  }
  [[nodiscard]] Finished report(const std::string& rules = "", const char* format = "text") const {
    return judged({"report", path("new"), "--format", format}, rules);
  }
  [[nodiscard]] Finished compare(const std::string& rules = "", const char* format = "text") const {
    return judged({"compare", path("old"), path("new"), "--format", format}, rules);
  }

 private:
  Scratch scratch_;
  int count_ = 0;
};

}  // namespace gputime::test
