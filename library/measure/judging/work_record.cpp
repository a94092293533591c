#include "library/measure/judging/work_record.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>

#include "library/measure/judging/sm_clock.hpp"

namespace gputime::own {
namespace {

double zero_if_absent(const Measurement& measurement, const Count& count) {
  return measurement.counts.contains(count.key) ? count_of(measurement, count) : 0;
}

}  // namespace

std::vector<std::string> kernels_in(const Record& record) {
  const std::string start = FirstCalls{""}.experiment.id;
  std::vector<std::string> names;
  for (const Measurement& each : record.measurements) {
    if (each.experiment.starts_with(start)) {
      names.push_back(each.experiment.substr(start.size()));
    }
  }
  return names;
}

Record part_of(const Record& record, const std::string& kernel) {
  std::set<std::string> ids{FirstCalls{kernel}.experiment.id, Inspection{kernel}.experiment.id,
                            LoopReadings{kernel}.experiment.id};
  for (const MethodInfo& method : methods) {
    ids.insert(MethodReadings{method.value, kernel}.experiment.id);
  }
  Record part{.tool_version = record.tool_version,
              .catalogue_version = record.catalogue_version,
              .started = record.started,
              .elapsed = record.elapsed,
              .host = record.host,
              .gpu = record.gpu,
              .visible_gpus = record.visible_gpus,
              .sharing = record.sharing,
              .software = record.software};
  std::ranges::copy_if(record.measurements, std::back_inserter(part.measurements),
                       [&](const Measurement& each) { return ids.contains(each.experiment); });
  return part;
}

WorkRecord::WorkRecord(const Record& record) : record_(&record) {
  const std::vector<std::string> names = kernels_in(record);
  if (names.size() != 1) {
    throw std::domain_error(names.empty() ? "it lacks " + FirstCalls{""}.experiment.id
                                          : "it has more than one kernel");
  }
  name_ = names.front();
  call_ = find(FirstCalls{name_});
}

const Measurement* WorkRecord::find(const Experiment& experiment) const {
  const auto& all = record_->measurements;
  const auto found = std::ranges::find(all, experiment.id, &Measurement::experiment);
  return found == all.end() ? nullptr : &*found;
}

double WorkRecord::first_calls_or_zero(Count FirstCalls::* count) const {
  return zero_if_absent(*call_, FirstCalls{name_}.*count);
}

double WorkRecord::inspected(Count Inspection::* count) const {
  const Measurement* seen = inspection();
  if (seen == nullptr || seen->status != Status::measured) {
    return 0;
  }
  // Records of release 0.1.0 lack these two.
  const Count key = Inspection{name_}.*count;
  return count == &Inspection::failed || count == &Inspection::graph_kernels
             ? zero_if_absent(*seen, key)
             : count_of(*seen, key);
}

bool WorkRecord::has(Method method) const {
  const Measurement* found = attempt(method);
  return found != nullptr && found->status == Status::measured;
}

const Measurement& WorkRecord::measured(Method method) const {
  const Measurement* found = attempt(method);
  if (found == nullptr) {
    throw std::domain_error("it lacks " + MethodReadings{method, name_}.experiment.id);
  }
  return *found;
}

Samples WorkRecord::samples_or_none(Method method, Series MethodReadings::* series) const {
  const bool present =
      has(method) && measured(method).series.contains((MethodReadings{method, name_}.*series).key);
  return present ? samples(method, series) : Samples{};
}

double WorkRecord::count_or_zero(Method method, Count MethodReadings::* count) const {
  return zero_if_absent(measured(method), MethodReadings{method, name_}.*count);
}

double WorkRecord::queued_gap(Method method) const {
  const double offset = median(samples(method, &MethodReadings::narrow));
  const double measured_gap = count_or_zero(method, &MethodReadings::queued_gap);
  // CUPTI's record of a kernel already holds `offset` of the gap. If the gap was not measured, the
  // rest is taken to be as long, as on Hopper.
  return std::max(measured_gap > 0 ? measured_gap - offset : offset, 0.0);
}

Samples WorkRecord::gpu_readings(Method method) const {
  Samples readings = samples_or_none(method, &MethodReadings::reading);
  const Samples gaps = samples_or_none(method, &MethodReadings::gaps);
  const double parts = gaps.empty() ? 1 : count(method, &MethodReadings::parts);
  if (parts <= 1) {
    return readings;
  }
  Samples launch_gaps = samples_or_none(method, &MethodReadings::launch_gaps);
  Samples transfers = samples_or_none(method, &MethodReadings::transfers);
  if (launch_gaps.empty()) {
    launch_gaps.assign(gaps.size(), inspected(&Inspection::graph_kernels) > 0 ? 0 : parts - 1);
    transfers.assign(gaps.size(), inspected(&Inspection::transfers));
  }
  if (launch_gaps.size() != gaps.size() || transfers.size() != gaps.size()) {
    throw std::domain_error("its series differ in length");
  }
  const double gap = queued_gap(method);
  readings = differences(readings, gaps);
  for (std::size_t call = 0; call < readings.size(); ++call) {
    readings[call] += gap * (launch_gaps[call] + gaps_of_a_transfer * transfers[call]);
  }
  return readings;
}

Samples WorkRecord::gpu_times() const {
  // Gated events miss work on another stream, and CUPTI gives nothing if a call launches nothing.
  constexpr Method traced = Method::cupti_concurrent;
  return gpu_readings(samples_or_none(traced, &MethodReadings::gaps).empty() ? Method::events_gated
                                                                             : traced);
}

const Measurement* WorkRecord::loop() const {
  const Measurement* found = find(LoopReadings{name_});
  if (found != nullptr && found->status != Status::measured) {
    throw std::domain_error("its loop failed: " + found->problem);
  }
  return found;
}

WorkTraits WorkRecord::traits(Method method) const {
  const double kernels = inspected(&Inspection::kernels);
  const double transfers = inspected(&Inspection::transfers);
  const double blocks = inspected(&Inspection::blocks);
  const double own_step = count_or_zero(method, &MethodReadings::clock_step);
  const Samples clocks = samples_or_none(method, &MethodReadings::sm_khz);
  const Samples times = gpu_times();
  WorkTraits work{
      .parts = std::max(kernels + transfers, 1.0),
      .transfers = transfers,
      .forks = inspected(&Inspection::overlaps) + inspected(&Inspection::graph_kernels) > 0,
      .launch = std::abs(first_calls(&FirstCalls::launch)),
      .clock_step = std::abs(own_step != 0 ? own_step : first_calls(&FirstCalls::clock_step)),
      .calls_differ = !times.empty() && calls_differ(times),
      .hurried = first_calls_or_zero(&FirstCalls::hurried) != 0,
      .sm_khz = median_if_any(clocks).value_or(0),
      .clock_doubt = clock_swing(clocks) / 2};
  if (kernels == 1 && blocks == 1) {
    work.breadth = Breadth::one_block;
  } else if (kernels == 1 && blocks >= record_->gpu.multiprocessors) {
    work.breadth = Breadth::whole_gpu;
  }
  if (clock_of(method) == Clock::events) {
    work.event_step = event_step_of(samples_or_none(Method::events_gated, &MethodReadings::narrow),
                                    work.clock_step);
  }
  if (clock_of(method) == Clock::cupti) {
    work.parts = std::max(work.parts, count(method, &MethodReadings::parts));
    const auto typical = [&](Series MethodReadings::* series, double otherwise) {
      return median_if_any(samples_or_none(method, series)).value_or(otherwise);
    };
    work.transfers = typical(&MethodReadings::transfers, transfers);
    work.launch_gaps = typical(&MethodReadings::launch_gaps, work.parts - 1);
    if (!samples_or_none(method, &MethodReadings::gaps).empty()) {
      work.queued_gap = queued_gap(method);
    }
  }
  // A capped clock goes on falling as the card warms up.
  if (work.sm_khz > 0 && clocks_differ(work.sm_khz, first_calls_or_zero(&FirstCalls::rested_khz))) {
    work.clock_doubt = std::max(work.clock_doubt, least_clock_change);
  }
  return work;
}

}  // namespace gputime::own
