#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "judge/kernels/calibration.hpp"
#include "record/errors.hpp"
#include "record/evidence.hpp"
#include "record/own_kernel.hpp"
#include "record/units.hpp"

namespace gputime::own {
namespace {

using Kind = Notice::Kind;

constexpr std::string_view prefix = "own/";
/// An idle device answers a sync in a few microseconds.
constexpr double idle_sync_ns = 50e3;
/// Three empty launches and a sync take 25 µs. Another process's time slice takes over 1 ms.
constexpr double shared_round_trip_ns = 500e3;
/// An empty kernel reads up to 0.3 µs below the narrow reference's offset, so a smaller gap between
/// that and an idle stream cannot tell the two apart.
constexpr double telling_gap_ns = 1e3;

double count_of(const Measurement& measurement, std::string_view key) {
  const auto found = measurement.counts.find(key);
  if (found == measurement.counts.end()) {
    throw std::domain_error(fmt::format("{:.80} lacks {}", measurement.experiment, key));
  }
  return static_cast<double>(found->second);
}

class Interpreter {
 public:
  explicit Interpreter(const Record& record) : record_(&record) {
    const std::string call_prefix = experiment_id(call_part, "");
    for (const Measurement& each : record.measurements) {
      if (each.experiment.starts_with(call_prefix)) {
        if (call_ != nullptr) {
          throw std::domain_error("it has more than one kernel");
        }
        call_ = &each;
        timings_.name = each.experiment.substr(call_prefix.size());
      }
    }
    if (call_ == nullptr) {
      throw std::domain_error("it lacks " + call_prefix);
    }
  }

  [[nodiscard]] Timings interpret() && {
    timings_.cache = count_of(*call_, "flushed") != 0 ? Cache::flushed : Cache::warm;
    timings_.first_call = from_ns(count_of(*call_, "first_ns"));
    work_.launch = std::abs(count_of(*call_, "launch_ns"));
    work_.clock_step = std::abs(count_of(*call_, "clock_step_ns"));
    weigh_call();
    if (const Measurement* seen = part(inspection_part);
        seen != nullptr && seen->status == Status::measured) {
      weigh_inspection(*seen);
    } else {
      weigh_without_inspection(seen == nullptr ? "inspection is off" : seen->problem);
    }
    for (const MethodInfo& method : methods) {
      if (const Measurement* measurement = part(method.name)) {
        timings_.methods.push_back(timing_of(method.value, *measurement));
      }
    }
    if (timings_.methods.empty()) {
      throw std::domain_error("it has no method's readings");
    }
    choose_best();
    return std::move(timings_);
  }

 private:
  [[nodiscard]] const Measurement* part(std::string_view which) const {
    const auto found = std::ranges::find(record_->measurements, experiment_id(which, timings_.name),
                                         &Measurement::experiment);
    return found == record_->measurements.end() ? nullptr : &*found;
  }

  void notice(Kind kind, std::string message) {
    timings_.notices.push_back({kind, std::move(message)});
  }

  void weigh_call() {
    if (count_of(*call_, "blocked") != 0) {
      notice(Kind::synchronizes,
             "The work waits for the GPU: a sync, a free, a copy with pageable memory, or over a "
             "thousand launches. host and events then include that wait. Move it out of the work.");
    }
    if (const double trip = count_of(*call_, "round_trip_ns"); trip > shared_round_trip_ns) {
      notice(Kind::gpu_shared,
             fmt::format("Empty launches took {} to come back: something else is using the GPU, "
                         "and its time may be in every reading.",
                         format_duration(trip)));
    }
  }

  void weigh_inspection(const Measurement& seen) {
    const double kernels = count_of(seen, "kernels");
    const double transfers = count_of(seen, "transfers");
    const double blocks = count_of(seen, "blocks");
    if (kernels + transfers == 0 && reads_as_busy()) {
      weigh_without_inspection(
          "the stream is busy with what CUPTI does not trace here, such as a prefetch");
      return;
    }
    work_.parts = kernels + transfers;
    work_.transfers = transfers > 0;
    if (kernels == 1 && blocks == 1) {
      work_.breadth = Breadth::one_block;
    } else if (kernels == 1 && blocks >= record_->gpu.multiprocessors) {
      work_.breadth = Breadth::whole_gpu;
    }
    if (kernels + transfers == 0) {
      notice(Kind::launches_nothing,
             "The work launches no kernel, copy or memset, so the readings are the timers' own "
             "cost. If a launch "
             "failed, cudaGetLastError says why.");
    }
    if (work_.parts > 1) {
      notice(Kind::several_kernels,
             fmt::format("The work has several parts (kernels: {:.0f}, copies and memsets: "
                         "{:.0f}). Readings span them all, with the gaps between.",
                         kernels, transfers));
    }
    if (count_of(seen, "escaped") != 0) {
      notice_other_stream();
    }
  }

  /// Timing alone still shows the grosser cases.
  void weigh_without_inspection(std::string_view reason) {
    notice(Kind::not_inspected,
           fmt::format("What the work launches is not known: {}. Several kernels, or brief work on "
                       "another stream, would go unseen.",
                       reason));
    if (count_of(*call_, "beyond_stream_ns") > idle_sync_ns) {
      notice_other_stream();
    } else if (reads_as_idle()) {
      notice(Kind::launches_nothing,
             "The work reads as an idle stream does: it launches nothing on the stream that it is "
             "given.");
    }
  }

  void notice_other_stream() {
    notice(Kind::other_stream,
           "Work runs outside the given stream's order, where events and host_synced miss it. "
           "Launch on that stream, or fork from it and join it with events.");
  }

  [[nodiscard]] const Measurement* gated_readings() const {
    const Measurement* gated = part(name(Method::events_gated));
    return gated != nullptr && gated->status == Status::measured ? gated : nullptr;
  }

  /// Nearer to two events with nothing between than to the shortest kernel, where those differ.
  [[nodiscard]] bool reads_as_idle() const {
    const Measurement* gated = gated_readings();
    if (gated == nullptr) {
      return false;
    }
    const double idle = median(samples_of(*gated, "idle_ns"));
    const double shortest = median(samples_of(*gated, "narrow_ns"));
    return shortest - idle > std::max(4 * work_.clock_step, telling_gap_ns) &&
           median(samples_of(*gated, "reading_ns")) < (idle + shortest) / 2;
  }

  /// Well above what any kernel's start and finish cost.
  [[nodiscard]] bool reads_as_busy() const {
    const Measurement* gated = gated_readings();
    return gated != nullptr && median(samples_of(*gated, "reading_ns")) >
                                   2 * (median(samples_of(*gated, "wide_ns")) + work_.clock_step);
  }

  [[nodiscard]] bool sees_the_work(Method method, const Circumstances& work) const {
    // Serial tracing undoes any overlap of the parts.
    if (method == Method::host || (method == Method::cupti_serial && work.parts > 1)) {
      return false;
    }
    // A reading by CUPTI proves that there was work, on whichever stream.
    return clock_of(method) == Clock::cupti ||
           !(timings_.noticed(Kind::launches_nothing) || timings_.noticed(Kind::other_stream));
  }

  [[nodiscard]] Timing timing_of(Method method, const Measurement& measurement) const {
    if (measurement.status != Status::measured) {
      return {.method = method, .problem = measurement.problem};
    }
    const Samples readings = samples_of(measurement, "reading_ns");
    const Summary summary = summarise(readings);
    const Estimate middle = estimate_median(readings);
    Timing timing{.method = method,
                  .first = from_ns(count_of(measurement, "first_ns")),
                  .min = from_ns(summary.min),
                  .median = from_ns(summary.median),
                  .mean = from_ns(summary.mean),
                  .deviation = from_ns(summary.deviation),
                  .max = from_ns(summary.max),
                  .low = from_ns(middle.low),
                  .high = from_ns(middle.high),
                  .converged = count_of(measurement, "converged") != 0};
    std::ranges::transform(readings, std::back_inserter(timing.samples), from_ns);
    Circumstances work = work_;
    if (clock_of(method) == Clock::cupti) {
      work.parts = std::max(work.parts, count_of(measurement, "parts"));
    }
    if (sees_the_work(method, work) && std::ssize(readings) >= fewest_samples) {
      timing.calibrated = calibrate(
          method, readings,
          {samples_of(measurement, "narrow_ns"), samples_of(measurement, "wide_ns")}, work);
    }
    return timing;
  }

  /// The least uncertain of those that gated events do not contradict: they alone leave the kernel
  /// as it is and the host out.
  void choose_best() {
    const Calibrated* referee = nullptr;
    for (const Timing& timing : timings_.methods) {
      if (timing.method == Method::events_gated && timing.calibrated) {
        referee = &*timing.calibrated;
      }
    }
    Microseconds least = Microseconds::max();
    for (const Timing& timing : timings_.methods) {
      const auto& found = timing.calibrated;
      if (!found) {
        continue;
      }
      if (referee != nullptr && std::chrono::abs(found->time - referee->time) >
                                    found->uncertainty + referee->uncertainty) {
        notice(Kind::methods_disagree,
               fmt::format("{} gives {}, and events_gated {}. The work does not run alike under "
                           "both: tracing can slow a kernel of many short blocks, and clocks move.",
                           name(timing.method), format_duration(in_ns(found->time)),
                           format_duration(in_ns(referee->time))));
      } else if (found->uncertainty < least) {
        least = found->uncertainty;
        timings_.best = timing.method;
      }
    }
    if (timings_.best) {
      weigh_steadiness(samples_of(*part(name(*timings_.best)), "reading_ns"));
    }
  }

  /// An interval supposes that all samples are of one thing.
  void weigh_steadiness(const Samples& readings) {
    if (const double moved = drift(readings, work_.clock_step); moved != 0) {
      notice(
          Kind::unsteady,
          fmt::format("The later readings are {} {} than the earlier ones, which is added to the "
                      "uncertainty. The clocks may be changing, or the work depends on its "
                      "earlier runs.",
                      format_duration(std::abs(moved)), moved > 0 ? "longer" : "shorter"));
    }
  }

  const Record* record_;
  const Measurement* call_ = nullptr;
  Circumstances work_;
  Timings timings_;
};

}  // namespace

std::string experiment_id(std::string_view part, std::string_view name) {
  return fmt::format("{}{}/{}", prefix, part, name);
}

bool is_own_kernel(const Record& record) {
  return record.selection.empty() && !record.measurements.empty() &&
         std::ranges::all_of(record.measurements, [](const Measurement& measurement) {
           return measurement.experiment.starts_with(prefix);
         });
}

Timings timings_of(Record record) {
  try {
    Timings timings = Interpreter{record}.interpret();
    timings.record = std::make_shared<const Record>(std::move(record));
    return timings;
  } catch (const std::domain_error& flaw) {
    throw InputError(fmt::format("is not a whole record of a kernel: {}", flaw.what()));
  }
}

}  // namespace gputime::own
