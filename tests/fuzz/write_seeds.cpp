// write_seeds RECORD FOLDER: cuts a recording into one small synthetic record for each claim, as
// a whole one is too slow to fuzz. It adds synthetic records of an own kernel.

#include <algorithm>
#include <exception>
#include <iostream>
#include <set>

#include "core/files.hpp"
#include "core/record_json.hpp"
#include "suites/catalogue.hpp"
#include "tests/library/synthetic.hpp"

namespace gputime {
namespace {

Record part_for(const Check& check, Record record) {
  record.selection = {check.id};
  std::set<std::pair<std::string, int>> kept;
  std::erase_if(record.measurements, [&](const Measurement& each) {
    return std::ranges::count(check.needs, each.experiment, &Experiment::id) == 0 ||
           !kept.emplace(each.experiment, each.round).second;
  });
  for (Measurement& measurement : record.measurements) {
    for (auto& [key, series] : measurement.series) {
      series.resize(std::min<std::size_t>(series.size(), 2));
    }
  }
  return record;
}

}  // namespace
}  // namespace gputime

int main(int argc, char** argv) try {
  using namespace gputime;
  if (argc != 3) {
    throw InputError("usage: write_seeds RECORD FOLDER");
  }
  const std::filesystem::path folder = argv[2];
  write_file(folder / "own", serialise(test::SyntheticKernel{}.record));
  write_file(folder / "own-untraced", serialise(test::SyntheticKernel{}.without_cupti().record));
  const Record whole = load_record(argv[1]);
  for (const Check& check : catalogue()) {
    write_file(folder / check.family(), serialise(part_for(check, whole)));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
