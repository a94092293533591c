#include <algorithm>

#include "harness/cupti/tracer.hpp"
#include "harness/experiments/driver_api.hpp"
#include "harness/experiments/nvtx_range.hpp"
#include "harness/experiments/procedures.hpp"
#include "harness/experiments/relay_race.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime::experiment {
namespace {

using cupti::Activity;

constexpr Nanoseconds traced_length = 100us;

/// What is known of one sample without its own records.
struct Truth {
  Nanoseconds duration;
  /// The records must lie within this, by the clock that stamps them.
  Span bounds;
};

/// The first sample is a warm-up, and is left out.
void note_samples(const TracedDuration& declared, const std::vector<Truth>& truths,
                  std::vector<std::vector<Activity>> records, Measurement& result) {
  for (std::size_t sample = 1; sample < truths.size(); ++sample) {
    std::vector<Activity>& own = records.at(sample);
    std::erase_if(own, [](const Activity& each) { return !each.is_timed(); });
    const auto& [duration, bounds] = truths[sample];
    Nanoseconds traced{};
    Span span{bounds.end, bounds.start};
    for (const Activity& record : own) {
      traced += record.end - record.start;
      span = {std::min(span.start, record.start), std::max(span.end, record.end)};
    }
    result.add(declared.traced, traced);
    result.add(declared.truth, duration);
    result.add(declared.lead, span.start - bounds.start);
    result.add(declared.lag, bounds.end - span.end);
  }
}

/// Tag 2n is on the work of lap n, and tag 2n + 1 on the kernels around it.
void trace_gpu_work(const TracedDuration& declared, QueueCall call, Bench& bench,
                    Measurement& result) {
  cupti::Tracer tracer({.transfers = true});
  RelayRace race(call, bench);
  std::vector<Truth> truths(bench.repeats() + 1);
  for (std::size_t lap = 0; lap < truths.size(); ++lap) {
    const cupti::Tag neighbours(2 * lap + 1);
    truths[lap].duration = race.run([&](const Launch& queue_work) {
                                 const cupti::Tag work(2 * lap);
                                 queue_work();
                               })
                               .gap;
  }
  const cupti::ActivityLog log = tracer.stop();
  std::vector<std::vector<Activity>> records(truths.size());
  for (const auto kind : {Activity::Kind::copy, Activity::Kind::memset, Activity::Kind::kernel}) {
    const auto found = log.by_tag(kind, 2 * truths.size());
    for (std::size_t lap = 0; lap < truths.size(); ++lap) {
      records[lap].insert(records[lap].end(), found[2 * lap].begin(), found[2 * lap].end());
      if (kind == Activity::Kind::kernel) {
        const auto& around = found[2 * lap + 1];
        if (around.size() != 2) {
          throw cupti::LostRecords("CUPTI did not give one kernel record for each launch");
        }
        truths[lap].bounds = {std::min(around[0].end, around[1].end),
                              std::max(around[0].start, around[1].start)};
      }
    }
  }
  note_samples(declared, truths, std::move(records), result);
}

Truth time_on_host(const auto& action) {
  const Nanoseconds before = cupti::now();
  const Nanoseconds duration = host_time(action);
  return {duration, {before, cupti::now()}};
}

/// The call is a sync, as no other lasts long enough to show an error in its rate.
void trace_calls(const TracedDuration& declared, Bench& bench, const Launch& sync,
                 Measurement& result) {
  cupti::Tracer tracer;
  std::vector<Truth> truths;
  for (int sample = 0; sample <= bench.repeats(); ++sample) {
    launch_kernel(device::delay, {}, bench.stream(), traced_length.count(), nullptr);
    const cupti::Tag tag(sample);
    truths.push_back(time_on_host(sync));
  }
  auto records = tracer.stop().by_tag(Activity::Kind::call, truths.size());
  // Some versions of CUPTI also record the driver's calls within a call of the runtime.
  for (std::vector<Activity>& calls : records) {
    if (calls.size() > 1) {
      calls = {std::ranges::min(calls, {}, &Activity::start)};
    }
  }
  note_samples(declared, truths, std::move(records), result);
}

void trace_ranges(const TracedDuration& declared, Bench& bench, Measurement& result) {
  cupti::Tracer tracer({.ranges = true});
  std::vector<Truth> truths;
  for (int sample = 0; sample <= bench.repeats(); ++sample) {
    truths.push_back(time_on_host([label = std::to_string(sample)] {
      const NvtxRange range(label);
      busy_wait(traced_length);
    }));
  }
  auto ranges = tracer.stop().ranges();
  std::vector<std::vector<Activity>> records(truths.size());
  for (std::size_t sample = 0; sample < truths.size(); ++sample) {
    records[sample] = {ranges[std::to_string(sample)]};
  }
  note_samples(declared, truths, std::move(records), result);
}

void trace_by_own_clock(const TracedDuration& declared, Bench& bench, Measurement& result) {
  cupti::use_clock([] { return static_cast<std::uint64_t>(host_now().count()); });
  cupti::Tracer tracer;
  std::vector<Truth> truths;
  for (int sample = 0; sample <= bench.repeats(); ++sample) {
    const Nanoseconds before = host_now();
    const cupti::Tag tag(sample);
    bench.launch_delay(traced_length, bench.stream());
    bench.sync();
    const Span bounds{before, host_now()};
    truths.push_back({bench.witness().take().duration(), bounds});
  }
  note_samples(declared, truths, tracer.stop().by_tag(Activity::Kind::kernel, truths.size()),
               result);
}

}  // namespace

void run(const TracedDuration& declared, Bench& bench, Measurement& result) {
  if (declared.thing == TracedThing::runtime_call) {
    trace_calls(declared, bench, [&] { bench.sync(); }, result);
  } else if (declared.thing == TracedThing::driver_call) {
    const DriverFunction<decltype(cuStreamSynchronize)> sync{"cuStreamSynchronize"};
    trace_calls(declared, bench, [&] { sync(bench.stream()); }, result);
  } else if (declared.thing == TracedThing::range) {
    trace_ranges(declared, bench, result);
  } else if (declared.thing == TracedThing::own_clock) {
    trace_by_own_clock(declared, bench, result);
  } else {
    // Work on the GPU has the name of the call that queues it.
    const auto call = value_named(queue_calls, name(declared.thing));
    trace_gpu_work(declared, call.value(), bench, result);
  }
}

}  // namespace gputime::experiment
