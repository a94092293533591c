#pragma once

#include <fmt/format.h>

#include <cmath>

#include "core/files.hpp"
#include "tests/support/support.hpp"

/// Real, healthy recordings with synthetic changes, for comparisons and fleets.
namespace gputime::altered {

/// From 1 to 10, in time order and all of one GPU.
inline Record quick_run(int number) {
  return load_record(
      test::source_path(fmt::format("ctest/recordings/healthy/quick-{}.gputime.json", number)));
}

/// The same from a quiet host, which the smallest changes need. The benchmarks measure busy ones
/// too.
inline Record quiet_run(int number) {
  return load_record(test::built_program(fmt::format("quiet-runs/{}.gputime.json", number)));
}

/// Multiplies one series in every experiment whose id ends so.
inline Record scaled(Record record, std::string_view experiment, const char* key, double factor) {
  for (Measurement& measurement : record.measurements) {
    if (const auto series = measurement.series.find(key);
        measurement.experiment.ends_with(experiment) && series != measurement.series.end()) {
      for (std::int64_t& sample : series->second) {
        sample = std::llround(static_cast<double>(sample) * factor);
      }
    }
  }
  return record;
}

inline Record with_launches(Record record, double factor) {
  return scaled(std::move(record), "launches", "launch_ns", factor);
}

/// The kernel takes longer at the same number of cycles.
inline Record with_lower_clock(Record record, const std::string& kernel, double factor) {
  for (const char* key : {"witness_ns", "reading_ns", "synced_ns", "events_ns", "cupti_ns"}) {
    record = scaled(std::move(record), '/' + kernel, key, factor);
  }
  return record;
}

inline Record with_kernel(Record record, const std::string& kernel, double factor) {
  return scaled(with_lower_clock(std::move(record), kernel, factor), '/' + kernel, "witness_cycles",
                factor);
}

/// As one of the `gpus` GPUs that a run on `host` saw.
inline Record placed(Record record, const std::string& host, int gpu = 0, int gpus = 1) {
  record.host.name = host;
  record.gpu.index = gpu;
  record.gpu.uuid = fmt::format("GPU-synthetic-{}-{}", host, gpu);
  record.visible_gpus = gpus;
  record.nvml_gpus = {};
  record.device.clear();
  return record;
}

}  // namespace gputime::altered
