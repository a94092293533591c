#include "suites/claims.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/clock_properties.hpp"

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

void Declarations::add(Check check) {
  check.least = check.least.empty() ? check.figure.reads : check.least;
  auto given = check.needs.begin();
  for (const LeastEvidence& least : check.least) {
    const Experiment source = std::visit(
        [](const auto& read) {
          return Experiment{read.stage, {read.experiment}, read.since, read.least_samples};
        },
        least.of);
    if (std::ranges::count(check.needs, source) + std::ranges::count(check.covers, source) == 0) {
      given = check.needs.insert(given, source) + 1;
    }
  }
  for (const Experiment& need : check.needs) {
    check.since = std::max(check.since, need.since);
  }
  // Many bounds allow for a clock's resolution.
  for (const auto& clock : enumerators<Clock>) {
    if (const ClockReadings readings{clock.value};
        std::ranges::count(check.needs, readings.experiment) > 0) {
      check.least.emplace_back(readings.reading);
    }
  }
  checks.push_back(std::move(check));
}

void Declarations::for_kernels(const Exemption& exemption,
                               const std::function<Check(const Kernel&)>& declare) {
  const auto why_not = [&](const Kernel& kernel) { return exemption ? exemption(kernel) : ""; };
  // "a, b: reason", with each reason once.
  std::vector<std::string> not_for;
  for (const Kernel& kernel : kernels) {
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
  for (const Kernel& kernel : kernels) {
    if (why_not(kernel).empty()) {
      Check check = declare(kernel);
      check.id = id(check.id, kernel.name);
      check.since = std::max(check.since, kernel.since);
      check.not_for = not_for;
      add(std::move(check));
    }
  }
}

std::vector<Method> methods_on(Clock clock) {
  std::vector<Method> found;
  for (const MethodInfo& method : methods) {
    if (method.times_the_kernel() && (clock == Clock::gpu || clock == method.clock)) {
      found.push_back(method.value);
    }
  }
  return found;
}

double resolution(const Evidence& evidence, Clock clock) {
  // Events and CUPTI are derived from the GPU's clock. If that steps unevenly, their steps look
  // finer than they are.
  const double gpu_step = clock == Clock::host ? 0 : witness_step(evidence, clock);
  return std::min(std::max(clock_step(evidence, clock), gpu_step), resolution_cap);
}

double largest(const Samples& samples) {
  if (samples.empty()) {
    throw std::domain_error("there are no samples");
  }
  return std::ranges::max(samples);
}

double worst_inversion(const Samples& inner, const Samples& outer) {
  return largest(
      differences(each_of(inner, [](double each) { return each * (1 - rate_tolerance); }), outer));
}

Estimate all_but_a_few(const Samples& samples) { return Estimate::exact(quantile(samples, 0.85)); }

Estimate highest(const std::vector<Estimate>& estimates) {
  Estimate top = estimates.at(0);
  for (const Estimate& each : estimates) {
    top = {std::max(top.value, each.value), std::max(top.low, each.low),
           std::max(top.high, each.high)};
  }
  return top;
}

Estimate lowest(const Estimate& one, const Estimate& other) {
  return {std::min(one.value, other.value), std::min(one.low, other.low),
          std::min(one.high, other.high)};
}

std::string typical(const Evidence& evidence, const Series& series) {
  return format_duration(median(evidence.samples(series)));
}

double cycle_ns(const Evidence& evidence, const Series& witness, const Series& cycles) {
  const double count = std::max(median(evidence.samples(cycles)), 1.0);
  // A coarse timer may read zero, and then the peak SM clock gives the cycle.
  const auto peak_khz = std::max<std::int64_t>(evidence.record().gpu.peak_sm_khz, 1);
  return std::max(median(evidence.samples(witness)) / count, 1e6 / static_cast<double>(peak_khz));
}

Statistic figure_of(std::string name, Unit unit, const Series& series,
                    Estimate (*estimate)(const Samples&)) {
  const auto compute = [=](const Evidence& evidence) { return estimate(evidence.samples(series)); };
  return {std::move(name), unit, compute, {series}};
}

Statistic median_difference(std::string name, const Series& longer, const Series& shorter) {
  const auto compute = [=](const Evidence& evidence) {
    return estimate_median(differences(evidence.samples(longer), evidence.samples(shorter)));
  };
  return {std::move(name), Unit::nanoseconds, compute, {longer, shorter}};
}

Estimate median_ratio(const Evidence& evidence, const Series& numerators,
                      const Series& denominators) {
  return estimate_median(ratios(evidence.samples(numerators), evidence.samples(denominators)));
}

Statistic paired_ratio(std::string name, const Series& numerators, const Series& denominators) {
  const auto compute = [=](const Evidence& evidence) {
    return median_ratio(evidence, numerators, denominators);
  };
  return {std::move(name), Unit::ratio, compute, {numerators, denominators}};
}

Statistic total_of(std::string name, const Count& count) {
  return {std::move(name), Unit::count,
          [=](const Evidence& evidence) { return Estimate::exact(evidence.total(count)); }};
}

std::string first_offender_in(const Evidence& evidence, const Experiment& experiment) {
  for (const Measurement* attempt : evidence.attempts(experiment)) {
    if (!attempt->offenders.empty()) {
      return attempt->offenders.front();
    }
  }
  return {};
}

std::function<std::string(const Evidence&)> first_offender(const Experiment& experiment) {
  return [=](const Evidence& evidence) {
    const std::string offender = first_offender_in(evidence, experiment);
    return offender.empty() ? offender : "first offender: " + offender;
  };
}

}  // namespace gputime::claims
