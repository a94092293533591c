#include "cli/measuring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <random>

#include "cli/python_timers.hpp"
#include "core/errors.hpp"
#include "harness/system/interrupt.hpp"
#include "judge/run/disturbance.hpp"
#include "judge/run/judge.hpp"
#include "judge/selftest/trials.hpp"
#include "library/audit/judging/timer_audit.hpp"
#include "reports/document/progress_line.hpp"
#include "suites/catalogue.hpp"

namespace gputime::cli {

using namespace std::chrono_literals;

Measuring::Measuring(MeasureOptions options) : options_(std::move(options)) {
  catch_interrupts();
  inventory_ = supervisor(Level::quick).probe();
}

Supervisor Measuring::supervisor(Level level) const {
  Supervisor result;
  result.run_limit =
      options_.timeout_s > 0
          ? std::chrono::ceil<Nanoseconds>(std::chrono::duration<double>{options_.timeout_s})
          : Nanoseconds{default_time_limit(level)};
  // Limit each step too, so that a few hangs still leave time for the other experiments.
  result.step_limit =
      std::max<Nanoseconds>(result.run_limit / 6, level == Level::quick ? 20s : 100s);
  result.run_limit += std::chrono::seconds{options_.soak_s};
  return result;
}

std::vector<Gpu> Measuring::gpus(std::string_view offline) const {
  if (inventory_.devices.empty()) {
    throw std::runtime_error(fmt::format("no usable GPU: {}\nTo judge a saved record, use {}.",
                                         inventory_.cuda_problem, offline));
  }
  return choose_gpus(inventory_, options_.device);
}

std::string Measuring::objection(const FaultInfo& fault, const Gpu& gpu) const {
  return objection_to(fault, std::ranges::find(inventory_.devices, gpu, &Device::gpu)->sharing);
}

Record Measuring::checks(const Gpu& gpu, const std::vector<std::string>& patterns, Level level,
                         const FaultInfo* fault, const Policy& policy) const {
  if (const std::string why_not = fault == nullptr ? "" : objection(*fault, gpu);
      !why_not.empty()) {
    throw InputError(fmt::format("{} cannot be injected: {}", fault->name, why_not));
  }
  Supervisor running = supervisor(level);
  const Selection selected = select(patterns, level);
  // Counts and orders can be judged on a busy GPU too.
  if (std::ranges::any_of(
          selected, [](const Check* check) { return check->exposure != Exposure::nothing; })) {
    running.is_busy = gpu_is_busy;
  }
  running.undecided = [&](Record so_far) {
    so_far.selection = patterns;
    so_far.catalogue_version = catalogue_version();
    return undecided_experiments(judge(std::move(so_far), policy));
  };
  Record record = measure(std::move(running), gpu,
                          {.experiments = needs_of(selected),
                           .level = level,
                           .fault = fault == nullptr ? "" : std::string{fault->name},
                           .soak = std::chrono::seconds{options_.soak_s}});
  if (fault != nullptr) {
    // The fault library sets these variables only inside the worker, so add them to the record.
    for (const char* variable : fault->variables) {
      if (variable != nullptr) {
        const char* const sign = std::strchr(variable, '=');
        record.host.variables[std::string{variable, sign}] = sign + 1;
      }
    }
  }
  record.selection = patterns;
  return record;
}

Record Measuring::audit(const Gpu& gpu, const AuditSubject& timer, const Policy& policy) const {
  Supervisor running = supervisor(Level::quick);
  const std::vector<std::string> command = audit_worker_command({"serve", timer.name});
  running.worker = command.front();
  running.worker_arguments.assign(command.begin() + 1, command.end());
  // A timer that hangs in one situation does so once in each round, and is still worth auditing.
  running.most_hangs = round_count + 1;
  return auditing::run_audit(timer, policy, [&](const auto& trials, const Steering& undecided) {
    running.undecided = undecided;
    return measure(running, gpu, {.experiments = trials});
  });
}

Record Measuring::measure(Supervisor running, const Gpu& gpu, Request request) const {
  request.seed = std::random_device{}();
  ProgressLine line(fmt::format("GPU {}", gpu.index), false);
  running.progress = std::bind_front(&ProgressLine::show, &line);
  Record record = running.measure(request, inventory_, gpu);
  record.catalogue_version = catalogue_version();
  record.device = options_.device;
  return record;
}

}  // namespace gputime::cli
