#include "suites/claims.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace gputime::claims {
namespace {

Bound fixed(Side side, double limit, Unit unit) {
  return {side, format_quantity(limit, unit), [limit](const Evidence&) { return limit; }};
}

}  // namespace

Bound at_most(double limit, Unit unit) { return fixed(Side::at_most, limit, unit); }
Bound at_least(double limit, Unit unit) { return fixed(Side::at_least, limit, unit); }
Bound none() { return at_most(0, Unit::count); }

std::string id(std::string_view head, std::string_view tail) {
  return fmt::format("{}.{}", head, tail);
}

void for_kernels(std::vector<Check>& checks, const Exemption& exemption,
                 const std::function<Check(std::string_view kernel)>& declare) {
  const auto why_not = [&](const KernelInfo& kernel) { return exemption ? exemption(kernel) : ""; };
  // "a, b: reason", with each reason once.
  std::vector<std::string> not_for;
  for (const KernelInfo& kernel : canonical_kernels) {
    if (const std::string_view reason = why_not(kernel); !reason.empty()) {
      const auto line = std::ranges::find_if(
          not_for, [&](const std::string& each) { return each.ends_with(reason); });
      if (line == not_for.end()) {
        not_for.push_back(fmt::format("{}: {}", kernel.name, reason));
      } else {
        line->insert(line->find(':'), fmt::format(", {}", kernel.name));
      }
    }
  }
  for (const KernelInfo& kernel : canonical_kernels) {
    if (why_not(kernel).empty()) {
      Check& check = checks.emplace_back(declare(kernel.name));
      check.id = id(check.id, kernel.name);
      check.not_for = not_for;
    }
  }
}

double measured_resolution(const Evidence& evidence, Clock clock) {
  // Scaling to another clock, or to float milliseconds, scatters equal readings by this much.
  constexpr double rounding_ns = 4;
  Samples readings = evidence.samples(experiment::readings(clock), "reading_ns");
  double step = std::numeric_limits<double>::infinity();
  if (clock == Clock::host || clock == Clock::gpu) {
    // These are read in a loop, so their readings are steps already.
    std::erase(readings, 0);
    return readings.empty() ? step : std::ranges::min(readings);
  }
  readings.push_back(0);
  std::ranges::sort(readings);
  for (std::size_t index = 1; index < readings.size(); ++index) {
    if (const double gap = readings[index] - readings[index - 1]; gap > rounding_ns) {
      step = std::min(step, gap);
    }
  }
  return step;
}

double resolution(const Evidence& evidence, Clock clock) {
  // Events and CUPTI count the GPU's timer. Where its steps are uneven, theirs look finer than they
  // are.
  const double gpu_step = clock == Clock::host ? 0 : measured_resolution(evidence, Clock::gpu);
  return std::min(std::max(measured_resolution(evidence, clock), gpu_step), resolution_cap);
}

double largest(const Samples& samples) { return std::ranges::max(samples); }

double worst_inversion(const Samples& inner, const Samples& outer) {
  Samples allowed = inner;
  for (double& duration : allowed) {
    duration *= 1 - rate_tolerance;
  }
  return largest(differences(allowed, outer));
}

double cycle_ns(const Evidence& evidence, const Experiment& experiment) {
  const double cycles = std::max(median(evidence.samples(experiment, "witness_cycles")), 1.0);
  // A coarse timer may read zero, and then the peak clock has to do.
  const auto peak_khz = std::max<std::int64_t>(evidence.record().gpu.peak_sm_khz, 1);
  return std::max(median(evidence.samples(experiment, "witness_ns")) / cycles,
                  1e6 / static_cast<double>(peak_khz));
}

Estimate ratio_of_medians(const Samples& numerators, const Samples& denominators) {
  return estimate_median(numerators) / estimate_median(denominators);
}

std::function<std::string(const Evidence&)> first_offender(Experiment experiment) {
  return [experiment = std::move(experiment)](const Evidence& evidence) -> std::string {
    for (const Measurement* attempt : evidence.attempts(experiment)) {
      if (!attempt->offenders.empty()) {
        return "first offender: " + attempt->offenders.front();
      }
    }
    return {};
  };
}

}  // namespace gputime::claims
