#include "record/medians.hpp"

#include <stdexcept>

namespace gputime {

Samples series_or_none(const Evidence& evidence, const Experiment& experiment,
                       std::string_view series) {
  try {
    return evidence.has(experiment, series) ? evidence.samples(experiment, series) : Samples{};
  } catch (const std::domain_error&) {
    return {};
  }
}

Samples excess_or_none(const Evidence& evidence, const Experiment& experiment,
                       std::string_view series) {
  const Samples readings = series_or_none(evidence, experiment, series);
  const Samples witness = series_or_none(evidence, experiment, "witness_ns");
  return readings.size() == witness.size() ? differences(readings, witness) : Samples{};
}

std::optional<double> median_if_any(const Samples& samples) {
  return samples.empty() ? std::nullopt : std::optional{median(samples)};
}

std::optional<double> typical(const Evidence& evidence, Method method, std::string_view kernel,
                              std::string_view series) {
  return median_if_any(series_or_none(evidence, experiment::timing(method, kernel), series));
}

std::optional<double> typical_witness(const Evidence& evidence, std::string_view kernel) {
  for (const MethodInfo& method : methods) {
    if (const auto witness = typical(evidence, method.value, kernel, "witness_ns")) {
      return witness;
    }
  }
  return std::nullopt;
}

}  // namespace gputime
