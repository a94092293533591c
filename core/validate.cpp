#include "core/validate.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"
#include "core/situations.hpp"

namespace gputime {
namespace {

/// Limits the judging time, because each pattern is matched against every check.
constexpr std::size_t max_selection_bytes = 100'000;

void require(bool holds, std::string_view cause) {
  if (!holds) {
    throw InputError(std::string{cause});
  }
}

void validate(const Measurement& measurement) {
  if (measurement.round < 0 || measurement.round >= most_rounds) {
    throw InputError(fmt::format("{:.80}: round {} is not from 0 to {}", measurement.experiment,
                                 measurement.round, most_rounds - 1));
  }
  for (const auto& [key, count] : measurement.counts) {
    // A negative count could cancel a real violation when the counts are summed.
    if (count < 0 && !key.ends_with("_ns")) {
      throw InputError(
          fmt::format("{:.80}: the count {:.80} is negative", measurement.experiment, key));
    }
  }
}

}  // namespace

void validate(const Record& record) {
  require(record.catalogue_version >= 1, "catalogue_version: expected a number from 1");
  require(record.elapsed.count() >= 0, "elapsed_ns: is negative");
  require(record.gpu.index >= 0, "gpu: index: is negative");
  require(record.visible_gpus >= 0, "visible_gpus: is negative");
  require(record.jobs >= 1, "jobs: expected a number from 1");
  std::size_t selection_bytes = 0;
  for (const std::string& pattern : record.selection) {
    selection_bytes += pattern.size() + 1;
  }
  if (selection_bytes > max_selection_bytes) {
    throw InputError(fmt::format("selection: exceeds the limit of {} bytes", max_selection_bytes));
  }
  if (record.is_audit()) {
    auditing::validate(record.timer);
  }
  for (const Measurement& measurement : record.measurements) {
    validate(measurement);
  }
}

}  // namespace gputime
