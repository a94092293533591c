#include "judge/timers/accuracy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "record/kernel.hpp"

namespace gputime::accuracy {
namespace {

double resolution_of(Clock clock, const Judgement& judgement) {
  const std::string id = fmt::format("clocks.resolution.{}", name(clock));
  for (const Outcome& outcome : judgement.outcomes) {
    if (outcome.id == id && outcome.figure) {
      return outcome.figure->estimate.value;
    }
  }
  throw std::domain_error("no figure for " + id);
}

double rate_of(Clock clock, const Evidence& evidence) {
  if (clock == Clock::host) {
    return 0;
  }
  const Experiment rate = experiment::rate(clock);
  const Samples speeds =
      ratios(evidence.samples(rate, "elapsed_ns"), evidence.samples(rate, "host_elapsed_ns"));
  return median(speeds) - 1;
}

std::optional<Errors> errors_of(Method method, const Judgement& judgement) {
  try {
    const Evidence evidence(judgement.record);
    Errors errors{.rate = rate_of(clock_of(method), evidence),
                  .resolution = resolution_of(clock_of(method), judgement)};
    Samples short_excess;
    Samples deviations;
    for (const std::string_view kernel : kernels) {
      const Samples excess = evidence.excess(experiment::timing(method, kernel));
      const double middle = median(excess);
      errors.worst_offset = std::max(errors.worst_offset, std::abs(middle));
      for (const double each : excess) {
        deviations.push_back(std::abs(each - middle));
      }
      if (kernel_named(kernel).ends_by_the_clock() &&
          kernel_named(kernel).length < Length::over_1ms) {
        short_excess.insert(short_excess.end(), excess.begin(), excess.end());
      }
    }
    errors.offset = median(short_excess);
    errors.spread = quantile(deviations, 0.95);
    return errors;
  } catch (const std::domain_error&) {
    // The checks that need these samples say why they are absent.
    return std::nullopt;
  }
}

}  // namespace

std::vector<std::string> selection() {
  std::vector<std::string> patterns{"clocks.resolution", "clocks.rate"};
  for (const MethodInfo& method : methods) {
    for (const std::string_view kernel : kernels) {
      if (method.value != Method::host) {
        patterns.push_back(fmt::format("agreement.{}.{}", method.name, kernel));
      }
    }
  }
  return patterns;
}

double Errors::bound_at(double duration) const {
  return worst_offset + spread + resolution + std::abs(rate) * duration;
}

double Errors::shortest_within(double share) const {
  return share > std::abs(rate) ? bound_at(0) / (share - std::abs(rate)) : INFINITY;
}

std::vector<Assessment> assess(const Fleet& fleet) {
  std::vector<Assessment> all;
  for (TimerRating& rating : rate_timers(fleet)) {
    const auto errors = errors_of(rating.method->value, *fleet.only());
    all.push_back({std::move(rating), errors});
  }
  std::ranges::sort(all, {}, [](const Assessment& each) {
    return std::pair{each.errors ? each.errors->bound_at(0) : INFINITY, each.rating.method};
  });
  all.push_back({.rating = {.method = &row_of(methods, Method::host)}});
  return all;
}

std::vector<Method> good_enough(const std::vector<Assessment>& assessments,
                                const Question& question) {
  std::vector<Method> found;
  for (const Assessment& each : assessments) {
    if (each.usable() && each.errors &&
        each.errors->shortest_within(question.share) <= question.duration) {
      found.push_back(each.rating.method->value);
    }
  }
  return found;
}

}  // namespace gputime::accuracy
