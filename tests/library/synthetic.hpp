#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "library/measure/judging/interpretation.hpp"

/// Synthetic records of own kernels, with round figures.
namespace gputime::test {

/// 31 samples from 15 ns below `middle` to 15 ns above, in no order. The interval of their median
/// reaches 8 ns either way.
inline std::vector<std::int64_t> samples_around(std::int64_t middle) {
  std::vector<std::int64_t> samples(31);
  for (std::int64_t index = 0; index < std::ssize(samples); ++index) {
    samples[index] = middle - 15 + index * 12 % 31;
  }
  return samples;
}

/// One block that runs for `own_ns`, inspected, under every method.
class SyntheticKernel {
 public:
  /// How much more a kernel of the whole GPU costs to start and finish.
  static constexpr std::int64_t wide_extra_ns = 300;

  explicit SyntheticKernel(std::int64_t own_ns = 20'000, std::string name = "synthetic")
      : name_(std::move(name)) {
    add("call").counts = {{"first_ns", 300'000},
                          {"launch_ns", 5000},
                          {"beyond_stream_ns", 2000},
                          {"round_trip_ns", 25'000},
                          {"clock_step_ns", 32},
                          {"blocked", 0},
                          {"flushed", 0}};
    add("inspection").counts = {
        {"kernels", 1}, {"transfers", 0}, {"escaped", 0}, {"overlaps", 0}, {"blocks", 1}};
    add_method("host", 5000);
    for (const auto& [method, offset] : {std::pair{"host_synced", 11'000},
                                         {"events", 7000},
                                         {"events_gated", 3000},
                                         {"cupti_concurrent", 700},
                                         {"cupti_serial", 2000}}) {
      Measurement& measurement = add_method(method, own_ns + offset);
      measurement.series["narrow_ns"] = samples_around(offset);
      measurement.series["wide_ns"] = samples_around(offset + wide_extra_ns);
    }
    part("events_gated").series["idle_ns"] = samples_around(1500);
    // Gated events are the noisier, as on real hardware.
    for (std::int64_t& sample : part("events_gated").series["narrow_ns"]) {
      sample = 3000 + 10 * (sample - 3000);
    }
    part("cupti_concurrent").counts["parts"] = part("cupti_serial").counts["parts"] = 1;
  }

  Measurement& part(std::string_view which) {
    return *std::ranges::find(record.measurements, id_of(which), &Measurement::experiment);
  }
  SyntheticKernel& set(std::string_view which, const std::string& count, std::int64_t value) {
    part(which).counts.at(count) = value;
    return *this;
  }
  SyntheticKernel& reads(std::string_view method, std::int64_t middle) {
    part(method).series["reading_ns"] = samples_around(middle);
    return *this;
  }
  /// A count that release 0.1.0 did not record.
  SyntheticKernel& with(std::string_view which, const std::string& count, std::int64_t value) {
    part(which).counts[count] = value;
    return *this;
  }
  /// Every method and its references ran at this clock, on a GPU that rests at 2 GHz.
  SyntheticKernel& at_mhz(std::int64_t mhz) {
    for (Measurement& each : record.measurements) {
      if (each.series.contains("reading_ns")) {
        each.series["sm_khz"].assign(each.series["reading_ns"].size(), mhz * 1000);
        each.counts["reference_khz"] = mhz * 1000;
      }
    }
    return with("call", "rested_khz", 2'000'000);
  }
  SyntheticKernel& loops_at(std::int64_t call_ns) {
    Measurement& loop = without("loop").add("loop");
    loop.series["reading_ns"] = samples_around(call_ns);
    loop.counts = {{"calls", 1}, {"apart", 0}, {"attached", 0}};
    return *this;
  }
  /// Many kernels of `each_ns`, traced with gaps of 9 µs. In a full queue, 1.9 µs lie between two.
  SyntheticKernel& launches(std::int64_t count, std::int64_t each_ns) {
    set("inspection", "kernels", count)
        .set("inspection", "blocks", 0)
        .set("cupti_concurrent", "parts", count);
    set("cupti_serial", "parts", count)
        .reads("events_gated", 3150 + count * (each_ns + 1900) - 1900);
    Measurement& traced = part("cupti_concurrent");
    traced.counts["queued_gap_ns"] = 1900;
    traced.series["reading_ns"] = samples_around(count * (each_ns + 700) + (count - 1) * 9000);
    traced.series["gaps_ns"].assign(31, (count - 1) * 9000);
    traced.series["launch_gaps"].assign(31, count - 1);
    traced.series["transfers"].assign(31, 0);
    without("host_synced").without("events");
    return count > 1021 ? set("call", "blocked", 1).unsupported("events_gated") : *this;
  }
  SyntheticKernel& without(std::string_view which) {
    std::erase_if(record.measurements,
                  [&](const Measurement& each) { return each.experiment == id_of(which); });
    return *this;
  }
  SyntheticKernel& unsupported(std::string_view which) {
    part(which) = {.experiment = id_of(which),
                   .status = Status::unsupported,
                   .problem = "a synthetic refusal"};
    return *this;
  }
  SyntheticKernel& without_cupti() {
    return unsupported("inspection").unsupported("cupti_concurrent").unsupported("cupti_serial");
  }

  [[nodiscard]] Timings timings() const { return own::timings_of(record); }

  Record record{.tool_version = "0.1.0",
                .catalogue_version = 1,
                .started = "2026-01-31T12:00:00Z",
                .host = {.name = "synthetic"},
                .gpu = {.name = "Synthetic GPU", .uuid = "GPU-synthetic", .multiprocessors = 132},
                .visible_gpus = 1,
                .software = {.driver = "580.10"}};

 private:
  [[nodiscard]] std::string id_of(std::string_view which) const {
    return "own/" + std::string{which} + '/' + name_;
  }

  Measurement& add(std::string_view which) {
    return record.measurements.emplace_back(Measurement{.experiment = id_of(which)});
  }
  Measurement& add_method(std::string_view method, std::int64_t reading) {
    Measurement& measurement = add(method);
    measurement.series["reading_ns"] = samples_around(reading);
    measurement.counts = {{"first_ns", reading + 1000}, {"converged", 1}};
    return measurement;
  }

  std::string name_;
};

/// A calibrated time in nanoseconds. NaN, which meets no expectation, if there is none.
struct InNanoseconds {
  explicit InNanoseconds(const std::optional<Calibrated>& calibrated)
      : time(calibrated ? own::in_ns(calibrated->time) : NAN),
        uncertainty(calibrated ? own::in_ns(calibrated->uncertainty) : NAN) {}

  double time;
  double uncertainty;
};

}  // namespace gputime::test
