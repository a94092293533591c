#include "library/measure/judging/notices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/units.hpp"
#include "library/measure/judging/sm_clock.hpp"

namespace gputime::own {
namespace {

using Kind = Notice::Kind;
using Notices = std::vector<Notice>;
constexpr Method gated = Method::events_gated;

/// An idle device answers a sync in a few microseconds.
constexpr double idle_sync_ns = 50e3;
/// Three empty launches and a sync take 25 µs. Another process's time slice takes over 1 ms.
constexpr double shared_round_trip_ns = 500e3;
/// An empty kernel reads up to 0.3 µs below the narrow reference's offset. So that offset must
/// exceed an idle stream's reading by this much to tell an empty kernel from no kernel.
constexpr double telling_gap_ns = 1e3;
/// Cold caches and page tables make a first run longer, but not by this factor and this time.
constexpr double cold_factor = 3;
constexpr double cold_extra_ns = 30e3;
/// Any launch takes the host about this long, so it is no news that a shorter kernel waits for it.
constexpr double plain_launch_ns = 10e3;

bool has_kind(const Notices& notices, Kind kind) {
  return std::ranges::count(notices, kind, &Notice::kind) > 0;
}

double gated_median(const WorkRecord& work, Series MethodReadings::* series) {
  return median(work.samples(gated, series));
}

/// Whether gated events can tell the shortest kernel from no kernel. Before Hopper and on a B200,
/// their steps are too coarse.
bool tells_idle(const WorkRecord& work) {
  return gated_median(work, &MethodReadings::narrow) - gated_median(work, &MethodReadings::idle) >
         std::max(4 * work.traits(gated).reading_step(), telling_gap_ns);
}

/// Whether the readings may be those of two events with nothing between them.
bool may_read_idle(const WorkRecord& work) {
  if (!work.has(gated) || calls_differ(work.samples(gated, &MethodReadings::reading))) {
    return false;
  }
  const double least_busy = tells_idle(work)
                                ? std::midpoint(gated_median(work, &MethodReadings::idle),
                                                gated_median(work, &MethodReadings::narrow))
                                : gated_median(work, &MethodReadings::wide) +
                                      3 * work.traits(gated).reading_step() + telling_gap_ns;
  return gated_median(work, &MethodReadings::reading) < least_busy;
}

/// Whether some readings are well above what any kernel's start and finish cost.
bool reads_as_busy(const WorkRecord& work) {
  return work.has(gated) &&
         (work.traits(gated).calls_differ ||
          gated_median(work, &MethodReadings::reading) >
              2 * (gated_median(work, &MethodReadings::wide) + work.traits(gated).reading_step()));
}

Notice on_other_stream() {
  return {Kind::other_stream,
          "Work runs outside the given stream's order, where events miss it. If you can, launch on "
          "that stream, or fork from it and join it with events."};
}

void review_first_calls(const WorkRecord& work, Notices& notices) {
  if (work.first_calls(&FirstCalls::blocked) != 0) {
    notices.push_back(
        {Kind::synchronizes,
         "The work waits for the GPU: a sync, a free, a copy with pageable memory, or over a "
         "thousand launches. So it cannot be queued behind a gate, and only CUPTI can leave the "
         "host out of its time."});
  }
  if (const double trip = work.first_calls(&FirstCalls::round_trip); trip > shared_round_trip_ns) {
    notices.push_back(
        {Kind::gpu_shared,
         fmt::format("Empty launches took {} to come back: something else is using the GPU, and "
                     "its time may be in every reading.",
                     format_duration(trip))});
  } else if (work.first_calls_or_zero(&FirstCalls::overlapped) != 0) {
    notices.push_back({Kind::gpu_shared,
                       "Another thread's work went on in its first call while this was measured, "
                       "and its time may be in any reading."});
  }
  if (const Measurement* loop = work.loop();
      loop != nullptr && count_of(*loop, LoopReadings{work.name()}.attached) != 0) {
    notices.push_back({Kind::profiler_attached,
                       "CUPTI is too old to be detached safely, or has been detached too often. So "
                       "every launch in the loop took the host longer than in a fresh process."});
  }
}

/// Without CUPTI, the timings still show the most obvious cases.
void review_without_inspection(const WorkRecord& work, std::string_view reason, Notices& notices) {
  notices.push_back(
      {Kind::not_inspected,
       fmt::format("What the work launches is not known: {}. A failed launch, several "
                   "kernels, or brief work on another stream would go unseen.",
                   reason)});
  const auto traced = median_if_any(work.gpu_readings(Method::cupti_concurrent));
  const bool only_cupti_saw_it =
      traced && may_read_idle(work) &&
      (tells_idle(work) || *traced > gated_median(work, &MethodReadings::reading));
  if (work.first_calls(&FirstCalls::beyond_stream) > idle_sync_ns || only_cupti_saw_it) {
    notices.push_back(on_other_stream());
  } else if (!traced && may_read_idle(work)) {
    notices.push_back(
        {Kind::launches_nothing,
         tells_idle(work)
             ? "The readings match those of an idle stream: the work launches nothing on "
               "the stream that it is given."
             : "This GPU's clock cannot tell the readings from those of an idle stream: the work "
               "may launch nothing on the stream that it is given."});
  }
}

void review_inspection(const WorkRecord& work, const Measurement& seen, Notices& notices) {
  if (const double failed = work.inspected(&Inspection::failed); failed > 0) {
    notices.push_back(
        {Kind::launch_failed,
         fmt::format("{} of the work failed when it was inspected, and no time includes what did "
                     "not run: {}.",
                     counted(static_cast<std::size_t>(failed), "CUDA call"),
                     seen.offenders.empty() ? "the error is not known" : seen.offenders.front())});
  }
  const double kernels = work.inspected(&Inspection::kernels);
  const double transfers = work.inspected(&Inspection::transfers);
  if (kernels + transfers == 0 && reads_as_busy(work)) {
    review_without_inspection(
        work, "CUPTI saw nothing in the call that it traced, as happens with a prefetch", notices);
    return;
  }
  if (kernels + transfers == 0) {
    notices.push_back({Kind::launches_nothing,
                       "The work launches no kernel, copy or memset, so the readings are the "
                       "timers' own cost."});
  }
  if (kernels + transfers > 1) {
    notices.push_back(
        {Kind::several_kernels,
         fmt::format("The work has several parts (kernels: {:.0f}, copies and memsets: {:.0f}). "
                     "Its time includes the gaps that the GPU leaves between them.",
                     kernels, transfers)});
  }
  if (work.inspected(&Inspection::escaped) != 0) {
    notices.push_back(on_other_stream());
  }
}

void review_later_calls(const WorkRecord& work, Notices& notices) {
  const Samples times = work.gpu_times();
  if (times.empty()) {
    return;
  }
  const SampleSummary later = summarise(times);
  if (calls_differ(times)) {
    notices.push_back(
        {Kind::calls_differ,
         fmt::format("The calls differ: they read from {} to {}, with a median of {}. The "
                     "calibrated time is their mean.",
                     format_duration(later.min), format_duration(later.max),
                     format_duration(later.median))});
  } else if (const double first = work.first_calls_or_zero(&FirstCalls::first_tail);
             // On a shared GPU, any call also waits for its turn.
             first >
             cold_factor * (later.median + work.first_calls_or_zero(&FirstCalls::round_trip)) +
                 cold_extra_ns) {
    notices.push_back(
        {Kind::does_less_later,
         fmt::format(
             "The first call kept the GPU busy for at least {}, and later calls read {}. If "
             "the work uses up its input, restore the input in set_up.",
             format_duration(first), format_duration(later.median))});
  }
}

void review_clock(const WorkRecord& work, Method method, Regime regime, Notices& notices) {
  const Samples clocks = work.samples_or_none(method, &MethodReadings::sm_khz);
  if (clocks.empty()) {
    return;
  }
  const double rested = work.first_calls_or_zero(&FirstCalls::rested_khz);
  const bool unsettled = work.count_or_zero(method, &MethodReadings::unsettled) != 0;
  if (clock_swing(clocks) != 0 || clocks_differ(median(clocks), rested) || unsettled) {
    notices.push_back(
        {Kind::clock_moved,
         fmt::format(
             "The SM clock moved: the work ran at {:.0f} to {:.0f} MHz, and the rested GPU at "
             "{:.0f} MHz{}. Power or heat limits the clock, so compare only times of one regime.",
             quantile(clocks, 0.1) / 1e3, quantile(clocks, 0.9) / 1e3, rested / 1e3,
             unsettled ? "; it had not settled when sampling began" : "")});
  }
  const double unloaded = regime == Regime::burst ? median(clocks) : rested;
  if (const auto peak = static_cast<double>(work.gpu().peak_sm_khz); is_far_below(unloaded, peak)) {
    notices.push_back(
        {Kind::low_clock,
         fmt::format("The SM clock stayed at {:.0f} of {:.0f} MHz, even after a warm-up. It is "
                     "locked, capped or hot, so the work may be faster elsewhere.",
                     unloaded / 1e3, peak / 1e3)});
  }
  // The probes on either side of the work blur its clock by up to two steps.
  if (const double within = work.first_calls_or_zero(&FirstCalls::work_khz);
      within > 0 && within < (1 - 2 * least_clock_change) * std::min(median(clocks), rested)) {
    notices.push_back(
        {Kind::draws_power,
         fmt::format("The SM clock fell to {:.0f} MHz within the work, from {:.0f} MHz around it. "
                     "Power holds it down, and depends on the data: time it on realistic values.",
                     within / 1e3, median(clocks) / 1e3)});
  }
}

void review_host(const WorkRecord& work, const Timings& timings, double on_gpu, Notices& notices) {
  // In an older record, the host's time in a call is all that is known of a loop.
  const bool launch_tells =
      work.has(gated) && work.inspected(&Inspection::escaped) == 0 && !may_read_idle(work);
  const double launch = launch_tells ? work.first_calls(&FirstCalls::launch) : 0;
  const double in_loop = timings.loop ? in_ns(timings.loop->time) : launch;
  if ((!timings.loop || timings.loop->host_bound) && in_loop > on_gpu + plain_launch_ns) {
    notices.push_back(
        {Kind::host_bound,
         fmt::format("The host cannot keep up: in a loop a call takes {}, which is {} more than "
                     "the GPU needs. Launch or wait less often, or replay a CUDA graph.",
                     format_duration(in_loop), format_duration(in_loop - on_gpu))});
  }
}

/// The flush empties the L2 before the work, but nothing waits for the work's stores to leave it.
void review_rate(const WorkRecord& work, const Timings& timings, Notices& notices) {
  const auto l2_bytes = static_cast<double>(work.gpu().l2_bytes);
  const auto peak = static_cast<double>(work.gpu().peak_bytes_per_s);
  const double share = l2_bytes / std::max(work.first_calls_or_zero(&FirstCalls::bytes), l2_bytes);
  if (timings.cache == Cache::flushed && timings.bytes_per_s && share > 0.03) {
    notices.push_back(
        {Kind::cached_stores,
         fmt::format("The work's last stores, up to {:.0f} MiB, end in the L2 and reach memory "
                     "after its time. So its rate is no measure of the memory{}.",
                     l2_bytes / (1 << 20),
                     peak > 0 && *timings.bytes_per_s > peak ? ", whose peak it exceeds" : "")});
  }
}

}  // namespace

Notices notices_on_work(const WorkRecord& work) {
  Notices notices;
  review_first_calls(work, notices);
  if (const Measurement* seen = work.inspection(); seen == nullptr) {
    review_without_inspection(work, "inspection is off", notices);
  } else if (seen->status != Status::measured) {
    review_without_inspection(work, seen->problem, notices);
  } else {
    review_inspection(work, *seen, notices);
  }
  review_later_calls(work, notices);
  return notices;
}

bool is_shown_idle(const WorkRecord& work) {
  const Notices notices = notices_on_work(work);
  return has_kind(notices, Kind::launches_nothing) && !has_kind(notices, Kind::not_inspected);
}

bool may_leave_its_stream(const WorkRecord& work) {
  const Notices notices = notices_on_work(work);
  return has_kind(notices, Kind::other_stream) ||
         (has_kind(notices, Kind::launches_nothing) && has_kind(notices, Kind::not_inspected));
}

Notices notices_on_result(const WorkRecord& work, const Timings& timings) {
  Notices notices;
  const Method method = timings.best.value_or(gated);
  const Samples readings = work.gpu_readings(method);
  const WorkTraits traits = work.traits(method);
  // The interval of a median assumes that the work did not change while it was sampled.
  if (const double moved = drift(readings, traits); moved != 0) {
    notices.push_back(
        {Kind::unsteady,
         fmt::format("The later readings are {} {} than the earlier ones, which is added to the "
                     "uncertainty. The clocks may be changing, or the work depends on its earlier "
                     "runs.",
                     format_duration(std::abs(moved)), moved > 0 ? "longer" : "shorter")});
  }
  review_clock(work, method, timings.regime, notices);
  review_host(work, timings, in_ns(timings.calibrated().value_or(Calibrated{}).time), notices);
  review_rate(work, timings, notices);
  return notices;
}

std::string_view objection_to_comparing(const Timings& timings) {
  constexpr auto objections = std::to_array<Named<Kind>>({
      {Kind::launch_failed, "a launch failed"},
      {Kind::launches_nothing, "no launch was seen"},
      {Kind::gpu_shared, "something else was using the GPU"},
      {Kind::does_less_later, "later calls did less work than the first"},
  });
  const auto* const found = std::ranges::find_if(
      objections, [&](const Named<Kind>& each) { return timings.noticed(each.value); });
  return found == objections.end() ? "" : found->name;
}

}  // namespace gputime::own
