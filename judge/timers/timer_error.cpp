#include "judge/timers/timer_error.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/clock_properties.hpp"
#include "suites/claims.hpp"

namespace gputime {
namespace {

double resolution_or_cap(const Evidence& evidence, Clock clock) {
  try {
    return claims::resolution(evidence, clock);
  } catch (const std::domain_error&) {
    return claims::resolution_cap;
  }
}

}  // namespace

double TimerError::bound_at(double duration) const {
  return std::abs(offset.worst) + offset.spread + resolution + std::abs(rate) * duration;
}

double TimerError::shortest_within(double share) const {
  return share <= std::abs(rate) ? INFINITY : bound_at(0) / (share - std::abs(rate));
}

std::optional<Offset> offset_of(const Evidence& evidence, Method method) {
  Offset offset;
  Samples on_short_spins;
  Samples deviations;
  for (const Kernel& kernel : reference_kernels) {
    const Samples errors =
        evidence.errors_or_none(experiment::KernelTiming{method, kernel}.reading);
    if (errors.empty()) {
      return std::nullopt;
    }
    const double middle = median(errors);
    offset.worst = std::abs(middle) > std::abs(offset.worst) ? middle : offset.worst;
    for (const double error : errors) {
      deviations.push_back(std::abs(error - middle));
    }
    if (kernel.is_spin() && kernel.length < Length::over_1ms) {
      on_short_spins.insert(on_short_spins.end(), errors.begin(), errors.end());
    }
  }
  offset.typical = median(on_short_spins);
  offset.spread = quantile(deviations, 0.95);
  return offset;
}

std::optional<TimerError> error_of(const Evidence& evidence, Method method) {
  const Clock clock = clock_of(method);
  const auto offset = offset_of(evidence, method);
  if (!offset) {
    return std::nullopt;
  }
  try {
    return TimerError{*offset, clock == Clock::host ? 0 : rate_error(evidence, clock).value,
                      clock_step(evidence, clock)};
  } catch (const std::domain_error&) {
    return std::nullopt;
  }
}

bool reads_short(const Evidence& evidence, Method method) {
  return std::ranges::any_of(reference_kernels, [&](const Kernel& kernel) {
    const experiment::KernelTiming timing{method, kernel};
    const Samples errors = evidence.errors_or_none(timing.reading);
    const double shortfall = errors.empty() ? 0 : -median(errors);
    return shortfall > 0 &&
           shortfall > resolution_or_cap(evidence, Clock::gpu) +
                           resolution_or_cap(evidence, clock_of(method)) +
                           claims::rate_tolerance * median(evidence.samples(timing.witness));
  });
}

}  // namespace gputime
